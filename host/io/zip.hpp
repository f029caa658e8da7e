// The container of a .npz.
#pragma once

#include <string>

#include "host/io/input_file.hpp"
#include "pirp/report.hpp"

namespace pirp::io {

/// The files in an archive, by name.
Named<std::string> unzip(const InputFile& archive);
std::string zip(const Named<std::string>& files);

}  // namespace pirp::io

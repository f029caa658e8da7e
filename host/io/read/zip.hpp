#pragma once

#include <string>

#include "host/io/read/input_file.hpp"
#include "pirp/report.hpp"

namespace pirp::io {

/// The files in an archive, by name.
Named<std::string> unzip(const InputFile& archive);

}  // namespace pirp::io

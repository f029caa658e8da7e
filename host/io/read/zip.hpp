#pragma once

#include "host/io/read/input_file.hpp"
#include "pirp/report.hpp"

namespace pirp::io {

/// The files in a zip archive, by name, in the order in which they lie there. Their checksums are verified.
Named<InputFile> unzip(const InputFile& file);

}  // namespace pirp::io

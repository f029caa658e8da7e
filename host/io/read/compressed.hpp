#pragma once

#include "host/io/read/input_file.hpp"

namespace pirp::io {

/// What a file of gzip, xz or zstd holds, and any other file as it is.
InputFile uncompressed(InputFile file);

}  // namespace pirp::io

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "pirp/matrix.hpp"

namespace pirp::io {

/// What precedes the elements of an array in a .npy file. `type` is NumPy's, such as "<f8".
std::string npy_header(std::string_view type, const std::vector<Index>& shape, bool column_major = false);

}  // namespace pirp::io

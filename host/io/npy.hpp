// NumPy's array format: https://numpy.org/doc/stable/reference/generated/numpy.lib.format.html
#pragma once

#include <string>

#include "pirp/matrix.hpp"

namespace pirp {

/// What precedes the doubles of a row-major array.
std::string npy_header(Index rows, Index columns);

}  // namespace pirp

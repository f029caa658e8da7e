#pragma once

#include "pirp/capacity.hpp"

namespace pirp {

/// Throws InputError unless every cell of the matrix can be read safely, and the lists that go with it, its
/// own and the options', have the right lengths. The numbers themselves are checked as they are loaded.
void check_matrix(const Matrix& matrix, const CapacityOptions& options);

}  // namespace pirp

#pragma once

#include "pirp/capacity.hpp"

namespace pirp {

/// Throws InputError unless every cell of the matrix can be read safely, and the lists that go with it, its
/// own and the options', have the right lengths. The numbers themselves are checked as they are loaded.
void check_matrix(const Matrix& matrix, const CapacityOptions& options);

/// Checks the costs, and returns how many combinations of budgets there are.
Index count_budgets(const CapacityOptions& options, Index channels);

void check_batch_size(size_t channels, const CapacityOptions& options);

}  // namespace pirp

// Solves a batch of matrices, each on the back end and by the method that suits it.
#pragma once

#include "host/api/command.hpp"
#include "pirp/capacity.hpp"

namespace pirp {

/// One result for each channel and combination of budgets. The channels must have passed check_matrix().
/// `context` is the command's, or an auxiliary one.
std::vector<Result> solve_matrices(std::span<const Matrix> channels, const CapacityOptions& options,
                                   Command& command, const RunContext& context);

}  // namespace pirp

#pragma once

#include "common/backend.hpp"
#include "cuda/context.hpp"

namespace pirp::cuda {

/// Backend::solve_small, with a block to each channel. It is one launch for all that fit in memory together.
void solve_small_channels(Context& context, std::span<const MatrixView> channels, double tolerance,
                          std::span<SmallSolution> solutions, std::span<double> weights);

}  // namespace pirp::cuda

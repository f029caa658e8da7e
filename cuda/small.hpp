#pragma once

#include <array>

#include "common/backend.hpp"
#include "cuda/context.hpp"

namespace pirp::cuda {

/// Backend::solve_small, with a block to each channel. The batch goes in pieces, each one short launch, by
/// turns to two contexts. So one piece crosses the bus while the piece before it is being solved.
void solve_small_channels(const std::array<Context*, 2>& contexts, std::span<const MatrixView> channels,
                          double tolerance, std::span<SmallSolution> solutions, std::span<double> weights,
                          const std::function<bool(Index)>& go_on);

}  // namespace pirp::cuda

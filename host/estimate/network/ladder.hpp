// Fits a network for each fold. All grow together, from a linear fit to one with a hidden layer, and keep
// each addition only if it predicts the held-out observations better.
#pragma once

#include "host/estimate/network/network.hpp"

namespace pirp::estimate {

inline constexpr int kNetworkFolds = 5;
/// The ladder can end in no more ways than this.
inline constexpr double kMostLadders = 1e15;

struct Fold {
  std::vector<Code> training, held_out;  ///< Rows of the sample, in random order.
  Network network;
};

struct Ladder {
  std::vector<Fold> folds;
  /// How much better the last and most flexible networks fit their training data than those kept.
  double overfit = 0;
};

/// Deals the observations, which are rows of the sample, to `parts`. Each gets its share of every input.
std::vector<std::vector<Code>> deal(std::vector<Code> observations, int parts, const Coded& input,
                                    Random random);

Ladder climb_ladder(const Examples& examples, const std::vector<Code>& observations,
                    const Workspace& workspace);

}  // namespace pirp::estimate

// Which arguments a function depends on, and which of them it does not separate into a sum.
//
// If f(a, b) = g(a) + h(b), then f(a, b) - f(a', b) - f(a, b') + f(a', b') is 0 at any two points. That is
// tested for each argument against all the others at once, and then for pairs of those that failed.
#pragma once

#include "host/numerics/preimages.hpp"

namespace pirp::numerics {

/// Coordinates that are always moved together.
using Unit = std::vector<int>;

/// Of one output. What could not be tested counts as depending, and as interacting with all.
struct Interactions {
  std::vector<bool> depends;               ///< On each unit.
  std::vector<std::vector<int>> partners;  ///< Of each unit.
};

/// For each output of the function, which is NaN where it is not to be trusted. The coordinates of each pair
/// of probes are exchanged unit by unit. A difference within the tolerance is none.
std::vector<Interactions> find_interactions(const VectorField& function, const std::vector<Unit>& units,
                                            std::span<const std::pair<Point, Point>> probes,
                                            double tolerance);

/// What can be reached from one node, in ascending order. No path goes on from a node before `first`.
std::vector<int> connected_to(int node, const std::vector<std::vector<int>>& neighbours, int first = 0);

}  // namespace pirp::numerics

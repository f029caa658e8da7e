// Picks a share of some points that is spread far more evenly than a random one, though each point has the
// same chance. Sobol's numbers do that for normal data, but not for sums of many counts.
#pragma once

#include <span>
#include <vector>

#include "common/portable.hpp"

namespace pirp::cpu {

/// Along so many of the points' coordinates, at most.
inline constexpr int kSelectionAxes = 8;

struct Candidate {
  float place[kSelectionAxes];  ///< In units that matter alike.
  std::int32_t number;
};

/// Keeps `count` of them. Both that and their number are powers of two.
void select_evenly(std::vector<Candidate>& candidates, Index count, std::uint64_t seed);

}  // namespace pirp::cpu

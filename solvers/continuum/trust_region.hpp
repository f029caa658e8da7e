// Local maximisation from many starts at once, by Newton's method in a trust region (Nocedal and Wright,
// Numerical Optimization, chapter 4). All searches step together, so that their rows are built as one batch.
//
// Each step maximises the quadratic that a stencil fits, along the face that the site lies on. The region
// shrinks where the gain falls far short of the prediction, and grows where a full step keeps its promise.
#pragma once

#include "solvers/continuum/stencils.hpp"

namespace pirp::continuum {

/// A function's values at some points, whose rows are at hand.
using Objective = std::function<std::vector<double>(const Table& points, Channel& rows)>;

struct LocalMaximum {
  Site site;
  double value = -kInfinity;
  double ceiling = kInfinity;  ///< The value, plus what further steps could still add.
};

/// In place of a level: every maximum matters. It compares false with everything.
inline constexpr double kNoLevel = NAN;

/// Steps until each maximum is known to within `precision`, or to within a small share of its distance from
/// `level`: one that is far from the level decides nothing. A second after it is asked to stop, it gives up,
/// and leaves the ceilings infinite.
std::vector<LocalMaximum> local_maxima(const Space& space, std::vector<Site> starts,
                                       const Objective& objective, double level, double precision,
                                       const RunContext& context);

}  // namespace pirp::continuum

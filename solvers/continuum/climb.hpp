// Local maximisation from many starts at once.
#pragma once

#include "solvers/continuum/stencils.hpp"
#include "solvers/gate.hpp"

namespace pirp::continuum {

/// A function's values at some points, whose rows are at hand.
using Objective = std::function<std::vector<double>(const Table& points, Channel& rows)>;

struct Summit {
  Site site;
  double value = -kInfinity;
  double ceiling = kInfinity;  ///< The value, plus what climbing on could still add.
};

/// In place of a level: every summit matters. It compares false with everything.
inline constexpr double kNoLevel = NAN;

/// Climbs until each height is known to within `precision`, or to within a small share of its distance from
/// `level`: a summit far from the level decides nothing. A second after it is asked to stop, it gives up,
/// and leaves the ceilings that it has not settled infinite.
std::vector<Summit> climb(const Space& space, std::vector<Site> starts, const Objective& objective,
                          double level, double precision, const RunContext& context);

}  // namespace pirp::continuum

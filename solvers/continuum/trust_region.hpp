// Local maximisation from many starts at once, by Newton's method in a trust region (Nocedal and Wright,
// Numerical Optimization, chapter 4). All searches step together, so that their rows are built as one batch.
//
// Each step maximises the quadratic that a stencil fits, along the face that the site lies on. The region
// shrinks where the gain falls far short of the prediction, and grows where a full step keeps its promise.
#pragma once

#include "solvers/continuum/stencils.hpp"

namespace pirp::continuum {

struct LocalMaximum {
  Site site;
  double value = -kInfinity;
  double ceiling = kInfinity;  ///< The value, plus what further steps could still add.
  Point next;                  ///< Where one more step would lead.
};

/// In place of a level: every maximum matters. It compares false with everything.
inline constexpr double kNoLevel = NAN;

struct SearchAim {
  /// A maximum that is far from it decides nothing, and is wanted only to a small share of that distance.
  double level;
  double precision;
  double spacing = Site::kWidestSpacing;  ///< Of the stencils.
  /// A search ends once it heads for within so many standard errors of a higher maximum, and is left out.
  double same_within = 0;
  /// No maximum may be missed. A flat ridge can have two close together, so searches start on either side of
  /// each.
  bool is_thorough = false;
};

/// Further starts, given where searches have been since the last call.
using MoreStarts = std::function<std::vector<Site>(std::span<const Site> visited)>;

/// Steps until each maximum is known as well as `aim` asks. A second after it is asked to stop, it gives up,
/// and leaves the ceilings infinite.
std::vector<LocalMaximum> local_maxima(const Space& space, std::vector<Site> starts,
                                       const Objective& objective, const SearchAim& aim,
                                       const RunContext& context, const MoreStarts& more = {});

}  // namespace pirp::continuum

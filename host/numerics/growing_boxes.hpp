// Integrals under an improper density, as limits over intervals that grow to the whole line.
//
// Such an integral is infinite, but may have a finite limit relative to the same under another density. All
// the mass escapes to the ends at which the density is not integrable, so only those count. If there are two,
// their shares depend on how fast the interval grows towards each, and they must give the same answer.
//
// For the mean of g, with g ~ m u at an end where the density w levels off at 1, the mass up to U is U + c.
// Then the mean is m U / 2 + lim (g - m u) - m c / 2 + o(1), so the bulk of w leaves a trace through c.
#pragma once

#include "host/numerics/line_density.hpp"
#include "host/numerics/not_computable.hpp"

namespace pirp::numerics {

/// The limit is another for each way of growing, or there is none.
class DependsOnBoxes : public NotComputable {
 public:
  using NotComputable::NotComputable;
};

// Both throw DependsOnBoxes, or NotComputable where the limit cannot be decided.

/// The logarithm of the ratio of their masses.
double log_mass_ratio(const LineDensity& density, const LineDensity& base);

/// The mean of `function` under `density`, less that of `base_function` under `base`.
double mean_difference(const LineDensity& density, const LineFunction& function, const LineDensity& base,
                       const LineFunction& base_function);

}  // namespace pirp::numerics

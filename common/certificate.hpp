// The stopping rule, and the conventions that keep both bounds valid.
//
// A row holds P[y] for each output, and then, where there are several groups, its sum Q[g] within each.
// With s = +1 on outputs and -1 on groups, and m the prior's mixture of the rows:
//   h = sum s P log P,   R = h - sum s P log m,   w.R <= capacity <= max R.
#pragma once

#include "common/portable.hpp"

namespace pirp {

/// The most that storage may drop from a row, and the mass spread over the outputs as a floor.
inline constexpr double kNegligibleMass = 0x1p-60;

/// Dropping and flooring move the capacity by less than this: 4 (d log(outputs) + H(d)) at d =
/// kNegligibleMass.
inline constexpr double kNegligibleInformation = 256 * kNegligibleMass;

/// The mixture's mass in a column, kept off zero. Outputs over their group stay a sub-probability,
/// so max R remains an upper bound.
PIRP_HD inline double floored(double mass, Index column, Index outputs) {
  return mass + (column < outputs ? kNegligibleMass / static_cast<double>(outputs) : kNegligibleMass);
}

PIRP_HD inline double column_sign(Index column, Index outputs) { return column < outputs ? 1 : -1; }

struct StopRule {
  double tolerance = 0;
  double rounding = 0;

  PIRP_HD static StopRule of(double tolerance, double largest_entropy) {
    // R is a difference of two sums of about the size of a row's entropy, each right to a few roundings.
    constexpr double kRoundings = 64;
    return {tolerance, kRoundings * kEpsilon * larger(1.0, largest_entropy)};
  }
  [[nodiscard]] PIRP_HD double allowed_gap(double upper) const {
    return larger(tolerance * smaller(1.0, upper), rounding);
  }
  [[nodiscard]] PIRP_HD bool met(double lower, double upper) const {
    return upper - lower <= allowed_gap(upper);
  }
};

}  // namespace pirp

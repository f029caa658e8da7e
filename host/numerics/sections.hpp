// The limits of an iterated integral over a cut domain.
#pragma once

#include "host/numerics/domain.hpp"

namespace pirp::numerics {

/// An interval, traced as x(u) = low + (high - low) sin^2(pi u / 2) for u from 0 to 1. That substitution
/// makes square roots and their reciprocals smooth at both ends.
struct Section {
  double low, high;

  [[nodiscard]] double at(double u) const;
  [[nodiscard]] double parameter_at(double x) const;
  /// dx/du where it reaches `x`. Taken from the rounded x, it cancels the rounding in a pole.
  [[nodiscard]] double slope(double x) const;
  [[nodiscard]] double clearance(double x) const { return smaller(x - low, high - x); }
  [[nodiscard]] double rounding() const { return kEpsilon * larger(std::abs(low), std::abs(high)); }
};

/// The values of the first of `axes` for which the others can complete `point` to one inside the domain.
std::vector<Section> sections(const Domain& domain, Point point, std::span<const int> axes);

}  // namespace pirp::numerics

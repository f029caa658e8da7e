// One-dimensional pieces of an integral over a cut domain.
#pragma once

#include "host/numerics/basics.hpp"

namespace pirp::limits {

inline constexpr int kMostGaussNodes = 24;

/// Sets values[k] to Legendre's polynomial of degree k.
void legendre(double x, std::span<double> values);

/// Gauss and Legendre's rule on [-1, 1].
struct Gauss {
  std::vector<double> nodes, weights;
  Table transform;  ///< Row k takes the values at the nodes to the coefficient of Legendre's polynomial k.

  static const Gauss& of(int count);
};

/// An interval, traced as sin^2 of a parameter from 0 to 1. That makes roots and their reciprocals smooth.
struct Span {
  double low, high;

  [[nodiscard]] double at(double u) const;
  /// The slope where it reaches `x`. Taken from the rounded x, it cancels the rounding in a pole.
  [[nodiscard]] double slope(double x) const;
  [[nodiscard]] double clearance(double x) const { return std::min(x - low, high - x); }
  [[nodiscard]] double rounding() const { return kEpsilon * std::max(std::abs(low), std::abs(high)); }
};

/// The values of the first of `axes` for which the others can complete `point` to one inside the domain.
std::vector<Span> spans(const Domain& domain, Point point, std::span<const int> axes);

}  // namespace pirp::limits

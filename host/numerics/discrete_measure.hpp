// Weights on finitely many points: a discrete prior, a law on nodes, or a quadrature rule.
#pragma once

#include <functional>

#include "common/table.hpp"

namespace pirp::numerics {

/// The integral of f is the sum of weights[i] * f(points[i]).
struct DiscreteMeasure {
  Table points;
  std::vector<double> weights;
  /// The logarithm of the total that was divided out, if the weights have been normalised.
  double log_total = 0;

  static DiscreteMeasure on_line(std::vector<double> places, std::vector<double> weights);

  [[nodiscard]] Index size() const { return std::ssize(weights); }
  void add(std::span<const double> point, double weight);
  /// Scales the weights to sum to 1, and sets log_total.
  void normalize();
  /// These points, in this order, with their weights as they are.
  [[nodiscard]] DiscreteMeasure selected(std::span<const Index> rows) const;
  /// The points for which `keeps(point, weight)` holds, with their weights as they are.
  [[nodiscard]] DiscreteMeasure restricted(
      const std::function<bool(std::span<const double> point, double weight)>& keeps) const;

  // These take the weights to sum to 1.

  [[nodiscard]] double mean(int coordinate) const;
  [[nodiscard]] double standard_deviation(int coordinate) const;
  /// The first coordinate of the point at which the mass so far reaches `level`. NaN if there are no points.
  [[nodiscard]] double quantile(double level) const;
};

/// No rule gets more nodes than this: each may cost a row of a channel, or a Fisher information.
inline constexpr Index kMostNodes = 3'000'000;

/// Every combination of one point from each factor, joined in order, with the last varying fastest. Throws
/// NotComputable past kMostNodes.
DiscreteMeasure product_measure(std::span<const DiscreteMeasure> factors);

}  // namespace pirp::numerics

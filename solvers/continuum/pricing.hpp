// Budgets on a continuum: each point's costs, and what the multipliers charge for them.
#pragma once

#include "solvers/budgets.hpp"
#include "solvers/continuum/space.hpp"
#include "solvers/fit.hpp"

namespace pirp::continuum {

/// A constraint as Newton's method takes it: the mean of excess() must not be positive.
struct Excess {
  const PointConstraint* constraint;
  double scale;

  [[nodiscard]] double operator()(std::span<const double> point) const;
};

class Pricing {
 public:
  /// Prices the constraints that `budgets` does, on its scales.
  Pricing(std::span<const PointConstraint> constraints, const Budgets& budgets);

  [[nodiscard]] std::span<const Excess> excesses() const { return excesses_; }
  /// Constraints x points, as a fit takes them.
  [[nodiscard]] std::vector<double> excesses_at(const Table& points) const;
  /// R less the price of the costs. It refers to `fit`.
  [[nodiscard]] Objective scores(const Fit& fit) const;

  /// From one multiplier for each stated constraint to one for each excess, and back.
  [[nodiscard]] std::vector<double> scaled(std::span<const double> multipliers) const;
  [[nodiscard]] std::vector<double> stated(std::span<const double> multipliers) const;

 private:
  std::span<const PointConstraint> constraints_;
  std::vector<Excess> excesses_;
};

}  // namespace pirp::continuum

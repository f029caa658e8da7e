// Several parameters often act through one number alone, as in binomial(n, a * b * c). The rows are then
// those of that number over its range, which is a problem in one dimension, however many features the formula
// has.
#pragma once

#include "host/model/variables.hpp"
#include "host/numerics/domain.hpp"

namespace pirp::model {

class SoleArgument {
 public:
  /// How many standard errors a change of the argument is, at a point.
  using Distance = std::function<double(double amount, const Point& point)>;

  /// Nothing if its extremes cannot be found.
  static std::optional<SoleArgument> of(const Expr& argument, std::span<const Axis> axes, Distance distance);

  [[nodiscard]] int dimension() const { return static_cast<int>(least_.size()); }
  [[nodiscard]] Axis range() const { return {value_(least_), value_(greatest_)}; }
  [[nodiscard]] double at(std::span<const double> point) const { return value_(point); }
  /// A point at which it has this value. Nothing if it jumps over the value on every path that is tried.
  [[nodiscard]] std::optional<Point> preimage(double value) const;

 private:
  SoleArgument(const Expr& argument, Point least, Point greatest, Distance distance)
      : value_(argument),
        least_(std::move(least)),
        greatest_(std::move(greatest)),
        distance_(std::move(distance)) {}

  /// From the least to the greatest, along one axis after another in this order.
  [[nodiscard]] Point crossing(double value, std::span<const int> order) const;

  Function value_;
  Point least_, greatest_;
  Distance distance_;
};

}  // namespace pirp::model

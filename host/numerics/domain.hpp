// Where a prior may put its mass.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "common/table.hpp"

namespace pirp {

namespace numerics {
struct Partition;
}

using Point = std::vector<double>;
using PointFunction = std::function<double(std::span<const double>)>;

inline Point to_point(std::span<const double> values) { return {values.begin(), values.end()}; }

/// One parameter of interest.
struct Axis {
  double low = 0, high = 0;
  std::vector<double> values;  ///< Ascending. Empty: the whole range.
  /// The edges of a partition, ascending. Between two of them, a few points show all that the model does.
  std::vector<double> edges;
  /// Those on either side of each jump or kink, in pairs. To a local search they are borders.
  std::vector<double> breaks;

  static Axis pinned(double value) { return {value, value}; }

  [[nodiscard]] double width() const { return high - low; }
  /// A point can move along it: it is neither pinned to one value nor listed.
  [[nodiscard]] bool is_free() const { return values.empty() && low < high; }
  /// The ends of the stretch around x that has no break.
  [[nodiscard]] std::pair<double, double> smooth_stretch(double x) const;
  /// The length over which the model is smooth near x: that of the longest cell there.
  [[nodiscard]] double smooth_length(double x) const;
};

/// A product of axes, cut to where no function in `cuts` is positive.
struct Domain {
  std::vector<Axis> axes;
  /// Each is continuous and scaled to be of order 1 over the axes. Up to kCutSlack counts as inside.
  std::vector<PointFunction> cuts;
  /// Cells that hide nothing from a scan of their corners. Without it, the whole box is taken for one.
  std::shared_ptr<const numerics::Partition> partition;

  /// Some cut is no polynomial, so it may have a notch between any points that are tried.
  bool cuts_may_hide_features = false;

  /// A few hundred roundings: enough to keep a point that lies on a cut's edge by exact arithmetic.
  static constexpr double kCutSlack = 1e-13;

  [[nodiscard]] bool is_grid() const;
  [[nodiscard]] std::vector<int> free_axes() const;
  /// The low end of every axis. The cuts may exclude it.
  [[nodiscard]] Point low_corner() const;
  /// No cut excludes the point. It is taken to lie on the axes.
  [[nodiscard]] bool contains(std::span<const double> point) const;
  /// The point is within the ends of every axis, and no cut excludes it.
  [[nodiscard]] bool covers(std::span<const double> point) const;
  /// Every point of a grid that lies inside, in lexicographic order.
  [[nodiscard]] Table grid_points() const;
};

/// The prior must keep the mean cost within the budget.
struct PointConstraint {
  PointFunction cost;
  double budget = 0;
  std::string name;  ///< For messages.
};

}  // namespace pirp

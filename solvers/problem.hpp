// What the solvers take and give.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "common/backend.hpp"
#include "pirp/options.hpp"
#include "pirp/report.hpp"

namespace pirp {

struct Bounds {
  double lower, upper;
};

struct Solution {
  std::vector<Index> rows;  ///< Ascending. Empty on a continuum.
  Table points;             ///< The atoms in lexicographic order, where rows have parameter values.
  std::vector<double> weights;
  std::vector<double> mean_costs, multipliers;  ///< One per constraint. A multiplier may be infinite.
  double lower = 0, upper = kInfinity;
  Stop stop = Stop::kStalled;
  Index sweeps = 0, newton_steps = 0;
};

/// The rows of a channel at any parameter values.
using Family = std::function<std::unique_ptr<Channel>(const Table& points)>;

/// One parameter of interest.
struct Axis {
  double low = 0, high = 0;
  std::vector<double> values;  ///< Ascending. Empty: the whole range.
};

using PointFunction = std::function<double(std::span<const double>)>;

/// The prior must keep the mean cost within the budget.
struct PointConstraint {
  PointFunction cost;
  double budget = 0;
  std::string name;  ///< For messages.
};

/// Where atoms may lie: a product of axes, cut to where no function in `cuts` is positive.
struct Domain {
  std::vector<Axis> axes;
  /// Each is continuous and scaled to be of order 1 over the axes. Up to kCutSlack counts as inside.
  std::vector<PointFunction> cuts;

  static constexpr double kCutSlack = 1e-13;

  [[nodiscard]] bool is_grid() const;
  [[nodiscard]] bool contains(std::span<const double> point) const;
  /// Every point of a grid that lies inside, in lexicographic order.
  [[nodiscard]] Table grid_points() const;
};

}  // namespace pirp

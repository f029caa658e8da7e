// Solving on a list of parameter values.
#pragma once

#include "solvers/budgets.hpp"
#include "solvers/gate.hpp"

namespace pirp {

/// The constraints' costs at each point. Throws InputError if one is not finite.
struct PointCosts {
  PointCosts(const Table& points, std::span<const PointConstraint> stated);

  std::vector<std::vector<double>> costs;
  std::vector<RowConstraint> constraints;
};

/// The best prior on the points, whose rows `channel` holds. `start` is used if its atoms are among them.
Solution solve_points(const Table& points, Channel& channel, std::span<const PointConstraint> constraints,
                      const Goal& goal, const RunContext& context, const Solution* start = nullptr);

Solution with_mean_costs(Solution solution, std::span<const PointConstraint> constraints);

}  // namespace pirp

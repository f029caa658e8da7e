#include "solvers/points.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "pirp/error.hpp"
#include "solvers/discrete.hpp"

namespace pirp {
namespace {

/// A point is itself rounded, so a cost that should meet its budget there may miss it by a rounding error
/// squared: by this share of the largest cost.
constexpr double kSquaredRounding = 1e-22;
/// Costs beyond this only rule their points out, and say nothing of how the others round.
constexpr double kLargestCostScale = 1e10;

Solution with_points(Solution solution, const Table& points) {
  solution.points = {points.width};
  for (Index row : solution.rows) solution.points.push_back(points[row]);
  return solution;
}

bool rows_match(const Solution& start, const Table& points) {
  if (start.rows.empty() || start.rows.back() >= points.size()) return false;
  return with_points({.rows = start.rows}, points).points.values == start.points.values;
}

}  // namespace

PointCosts::PointCosts(const Table& points, std::span<const PointConstraint> stated) : costs(stated.size()) {
  for (std::size_t c = 0; c < stated.size(); ++c) {
    double largest = 0;
    for (Index i = 0; i < points.size(); ++i) {
      costs[c].push_back(stated[c].cost(points[i]));
      if (!std::isfinite(costs[c].back())) {
        throw InputError(
            fmt::format("{}: the cost is not finite at ({})", stated[c].name, fmt::join(points[i], ", ")));
      }
      largest = larger(largest, std::abs(costs[c].back()));
    }
    largest = smaller(largest, kLargestCostScale);
    for (double& cost : costs[c])
      cost = std::abs(cost - stated[c].budget) <= kSquaredRounding * largest ? stated[c].budget : cost;
    constraints.push_back({costs[c], stated[c].budget, stated[c].name});
  }
}

Solution solve_points(const Table& points, Channel& channel, std::span<const PointConstraint> constraints,
                      const Goal& goal, const RunContext& context, const Solution* start) {
  RunContext located = context;
  if (context.on_improvement) {
    located.on_improvement = [&](const Solution& best) { context.on_improvement(with_points(best, points)); };
  }
  const PointCosts costs(points, constraints);
  const Solution* usable = start != nullptr && rows_match(*start, points) ? start : nullptr;
  return with_points(solve_rows(channel, costs.constraints, goal, located, usable), points);
}

Solution with_mean_costs(Solution solution, std::span<const PointConstraint> constraints) {
  solution.mean_costs.assign(constraints.size(), 0);
  for (std::size_t c = 0; c < constraints.size(); ++c) {
    for (Index i = 0; i < solution.points.size(); ++i)
      solution.mean_costs[c] += solution.weights[i] * constraints[c].cost(solution.points[i]);
  }
  return solution;
}

}  // namespace pirp

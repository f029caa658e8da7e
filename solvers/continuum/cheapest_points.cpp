#include "solvers/continuum/cheapest_points.hpp"

#include <algorithm>

#include "solvers/budgets.hpp"
#include "solvers/continuum/trust_region.hpp"

namespace pirp::continuum {
namespace {

/// A cost's minimum is wanted to the square of a place's rounding.
constexpr double kCostPrecision = 1e-24;

/// The cheapest point, and those over the budget that have a dearer neighbour and no cheaper one.
std::vector<Site> hollows(const Mesh& mesh, std::span<const double> costs, double budget) {
  std::vector<bool> has_dearer(costs.size()), has_cheaper(costs.size());
  for (auto [low, high] : mesh.edges) {
    if (costs[high] < costs[low]) std::swap(low, high);
    if (costs[low] < costs[high]) has_dearer[low] = has_cheaper[high] = true;
  }
  const Index cheapest = std::ranges::min_element(costs) - costs.begin();
  std::vector<Site> found;
  for (Index i = 0; i < std::ssize(costs); ++i) {
    if (i == cheapest || (has_dearer[i] && !has_cheaper[i] && excess_of(costs[i], budget) > 0))
      found.push_back({mesh.points[i]});
  }
  return found;
}

}  // namespace

void add_cheapest_points(const PointConstraint& constraint, const Space& space, const RunContext& context,
                         Mesh& mesh) {
  std::vector<double> costs(mesh.points.size());
  std::ranges::transform(mesh.points, costs.begin(), constraint.cost);
  const auto [lowest, highest] = std::ranges::minmax(costs);
  if (excess_of(lowest, constraint.budget) < 0) return;
  const Objective saving = [&](const Table& points, Channel&) {
    std::vector<double> values(points.size());
    for (Index i = 0; i < points.size(); ++i) values[i] = -constraint.cost(points[i]);
    return values;
  };
  const std::vector<Site> starts = hollows(mesh, costs, constraint.budget);
  const std::vector<LocalMaximum> minima =
      local_maxima(space, starts, saving, {kNoLevel, kCostPrecision}, context.without_deadline());
  const double least = -std::ranges::max(minima, {}, &LocalMaximum::value).value;
  for (std::size_t i = 0; i < minima.size(); ++i) {
    const double cost = -minima[i].value;
    // In several ranges a cut takes the budget's place, and has slack for rounding.
    if (mesh.ranges < 2 && excess_of(least, constraint.budget) >= 0)
      refuse_near_tie(constraint.name, cost, constraint.budget, highest - lowest);
    const bool matters = cost == least || excess_of(cost, constraint.budget) <= 0;
    if (matters && cost < constraint.cost(starts[i].at)) mesh.points.push_back(minima[i].site.at);
  }
}

}  // namespace pirp::continuum

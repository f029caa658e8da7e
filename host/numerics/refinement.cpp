#include "host/numerics/refinement.hpp"

#include <utility>

#include "common/invariant.hpp"
#include "host/numerics/not_computable.hpp"
#include "host/numerics/vectors.hpp"

namespace pirp::numerics {

Refinement refine_until_stable(int directions, const RefinementGoal& goal, const Approximate& approximate,
                               const RunContext& context) {
  Refinement found{std::vector<int>(directions)};
  std::optional<Approximation> first = approximate(found.levels);
  if (!first) return found;
  found.values = std::move(first->values);
  double work = first->work, spent = work;

  std::vector<double> errors(directions, kInfinity);
  const auto is_open = [&](double error) { return error > goal.tolerance / directions; };
  for (int turn = 0; std::ranges::any_of(errors, is_open) && spent + kNodeGrowth * work <= goal.budget;
       ++turn) {
    const int direction = turn % directions;
    if (!is_open(errors[direction])) continue;
    context.throw_if_stopped();
    std::vector<int> levels = found.levels;
    ++levels[direction];
    std::optional<Approximation> finer = approximate(levels);
    if (!finer) break;
    invariant(finer->values.size() == found.values.size(), "every level gives as many values");
    spent += finer->work;
    errors[direction] = std::max(largest_difference(finer->values, found.values), finer->residual);

    // Where a direction was fine enough already, the others are tried at its cheaper level.
    if (!is_open(errors[direction]) && std::ranges::any_of(errors, is_open)) continue;
    found.levels = levels;
    found.coarser_values = std::exchange(found.values, std::move(finer->values));
    work = finer->work;
  }
  found.error = std::accumulate(errors.begin(), errors.end(), 0.0);
  return found;
}

RefinedRule refine_node_counts(const Point& counts, const std::vector<int>& axes, const RefinementGoal& goal,
                               const std::function<Approximation(const Point& counts)>& integrate,
                               const RunContext& context) {
  const auto counts_at = [&](std::span<const int> levels) {
    Point grown = counts;
    for (std::size_t k = 0; k < axes.size(); ++k) {
      for (int level = 0; level < levels[k]; ++level) grown[axes[k]] *= kNodeGrowth;
    }
    return grown;
  };
  const auto approximate = [&](std::span<const int> levels) -> std::optional<Approximation> {
    try {
      return integrate(counts_at(levels));
    } catch (const NotComputable&) {
      if (counts_at(levels) == counts) throw;
      return std::nullopt;
    }
  };
  Refinement found = refine_until_stable(static_cast<int>(axes.size()), goal, approximate, context);
  return {counts_at(found.levels), std::move(found.values), found.error};
}

}  // namespace pirp::numerics

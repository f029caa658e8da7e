// Refining an approximation until it stops changing.
//
// The approximation has a level in each of some directions. They take turns: one goes a level finer, and the
// change that this makes is its error. A direction is done once that is within its share of the tolerance.
// Two levels that miss the same feature agree, so the error is an estimate and no bound.
#pragma once

#include <optional>

#include "common/run_context.hpp"
#include "host/numerics/domain.hpp"

namespace pirp::numerics {

struct Approximation {
  std::vector<double> values;  ///< As many at every level.
  double work = 0;             ///< In the units of the budget.
  double residual = 0;         ///< An error that it knows of without any comparison.
};

struct RefinementGoal {
  double tolerance;  ///< For the largest change in any value, summed over the directions.
  double budget = kInfinity;
};

struct Refinement {
  std::vector<int> levels;
  std::vector<double> values;          ///< At those levels. Empty if not even the first could be had.
  std::vector<double> coarser_values;  ///< Those that `values` took the place of, if any.
  double error = kInfinity;            ///< Infinite unless every direction was compared.
};

/// The approximation at some levels, or nothing if they are out of reach.
using Approximate = std::function<std::optional<Approximation>(std::span<const int> levels)>;

/// Starts from level 0 in every direction, and ends at the tolerance, at the budget, or at levels that are
/// out of reach. With one direction it asks for 0, 1, 2, ... in order.
Refinement refine_until_stable(int directions, const RefinementGoal& goal, const Approximate& approximate,
                               const RunContext& context);

/// Each level of a quadrature rule has this many times the nodes: enough for the change to show the error.
inline constexpr double kNodeGrowth = 1.6;

struct RefinedRule {
  Point counts;
  std::vector<double> values;
  double error = kInfinity;
};

/// refine_until_stable(), where the directions are the counts of a rule's nodes along `axes`. A finer rule
/// that throws NotComputable is out of reach.
RefinedRule refine_node_counts(const Point& counts, const std::vector<int>& axes, const RefinementGoal& goal,
                               const std::function<Approximation(const Point& counts)>& integrate,
                               const RunContext& context);

}  // namespace pirp::numerics

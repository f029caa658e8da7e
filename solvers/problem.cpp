#include "solvers/problem.hpp"

#include "common/invariant.hpp"

namespace pirp {

Stop Verdict::stop() const {
  if (!shortfall_) return Stop::kConverged;
  switch (*shortfall_) {
    case Shortfall::kTimeLimit:
      return Stop::kTimeLimit;
    case Shortfall::kInterrupted:
      return Stop::kInterrupted;
    case Shortfall::kDiscretization:
      return Stop::kDiscretization;
    default:
      return Stop::kStalled;
  }
}

Result to_result(const Solution& solution, const std::vector<double>& budgets) {
  invariant(!solution.weights.empty(), "a solution has a prior");
  invariant(0 <= solution.lower && solution.lower <= solution.upper, "a solution's bounds are in order");
  invariant(solution.mean_costs.size() == budgets.size(), "a solution has a mean cost for each budget");
  Result result{.lower = solution.lower,
                .upper = solution.upper,
                .stop = solution.verdict.stop(),
                .sweeps = solution.sweeps,
                .newton_steps = solution.newton_steps,
                .prior = {.weights = solution.weights}};
  for (std::size_t c = 0; c < budgets.size(); ++c) {
    result.constraints.push_back({budgets[c], solution.mean_costs[c]});
    if (solution.multipliers[c] < kInfinity) result.constraints[c].multiplier = solution.multipliers[c];
  }
  if (result.stop == Stop::kStalled) {
    result.notes.emplace_back(
        "the gap stopped falling before the tolerance, which is too near the rounding error");
  }
  return result;
}

Result unsolved_result(Shortfall reason) { return {.upper = kInfinity, .stop = Verdict(reason).stop()}; }

}  // namespace pirp

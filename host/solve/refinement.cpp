// Refines a member's discretisation until it no longer moves the bounds.
//
// A solve is dear, and an estimate of each discretised variable's error is cheap. So unlike
// refine_until_stable(), which compares whole approximations, this refines by the estimates alone, under the
// prior at hand, and solves again only at the resolution that they ask for.
#include <numeric>

#include "host/solve/steps.hpp"

namespace pirp {
namespace {

using model::DiscretizationErrorEstimator;
using model::Experiment;
using model::Resolution;
using Estimates = std::vector<DiscretizationErrorEstimator::Estimate>;

double total(const Estimates& estimates) {
  return std::accumulate(estimates.begin(), estimates.end(), 0.0,
                         [](double sum, const auto& estimate) { return sum + estimate.error; });
}

struct NextResolution {
  Resolution resolution;
  bool last = false;  ///< The tolerance is out of reach, so no more refinement should follow.
};

/// Sets the attempt's discretisation error, and finds a resolution at which that should be within `allowed`.
/// Trying one takes only a few rows, so no solve is spent on the levels between.
NextResolution plan_refinement(const Experiment& experiment, double allowed, const RunContext& context,
                               Attempt& attempt) {
  const Solution& solution = attempt.solution;
  const auto ceiling = [&](std::span<const double> point) {
    return solution.upper + price_at(experiment.instance(), solution, point);
  };
  DiscretizationErrorEstimator estimator(experiment, solution.points, solution.weights, ceiling, context);
  Resolution resolution = attempt.resolution;
  Estimates estimates = estimator.estimates(resolution);
  attempt.discretization_error = total(estimates);

  NextResolution best_cheap{resolution, true};
  while (total(estimates) > allowed) {
    const std::optional<Resolution> finer = one_level_finer(resolution, estimates, allowed);
    if (!finer || context.stopped()) return best_cheap;
    resolution = *finer;
    try {
      estimates = estimator.estimates(resolution);
    } catch (const model::CannotDiscretize&) {
      return best_cheap;
    }
    if (estimator.is_cheap(resolution)) best_cheap.resolution = resolution;
  }
  return {resolution};
}

}  // namespace

std::optional<Resolution> one_level_finer(const Resolution& resolution,
                                          std::span<const DiscretizationErrorEstimator::Estimate> estimates,
                                          double allowed) {
  const double share = allowed / static_cast<double>(estimates.size());
  Resolution finer = resolution;
  for (int i = 0; i < std::ssize(estimates); ++i) {
    if (estimates[i].refinable && estimates[i].error > share) finer = finer.refined(i);
    if (!estimates[i].refinable && estimates[i].error > allowed) return std::nullopt;
  }
  return finer.levels == resolution.levels ? std::nullopt : std::optional(finer);
}

double price_at(const model::Instance& instance, const Solution& solution, std::span<const double> point) {
  double price = 0;
  for (std::size_t k = 0; k < instance.constraints.size(); ++k) {
    const double overspent = instance.constraints[k].cost(point) - instance.constraints[k].budget;
    if (overspent != 0) price += solution.multipliers[k] * overspent;
  }
  return price;
}

Attempt better_of(const Attempt& earlier, Attempt latest) {
  const auto doubt = [](const Attempt& attempt) {
    return attempt.solution.upper - attempt.solution.lower + attempt.discretization_error.value_or(0);
  };
  if (latest.solution.verdict.converged() || doubt(latest) <= doubt(earlier)) return latest;
  Attempt kept = earlier;
  kept.solution.verdict = latest.solution.verdict;
  kept.solution.sweeps = latest.solution.sweeps;
  kept.solution.newton_steps = latest.solution.newton_steps;
  return kept;
}

Attempt solve_and_refine(const Experiment& experiment, const Goal& goal, const RunContext& context,
                         Attempt so_far, const Solution* start) {
  const StopRule rule{goal.tolerance, kModelRounding};
  Attempt attempt = std::move(so_far), coarser;
  for (NextResolution next;; start = &attempt.solution) {
    Solution found;
    try {
      found = solve_at(experiment, attempt.resolution, goal, context, start);
    } catch (const Stopped& stopped) {
      if (coarser.solution.weights.empty()) throw;
      coarser.solution.verdict = stopped.reason;
      return coarser;
    }
    found.sweeps += attempt.solution.sweeps;
    found.newton_steps += attempt.solution.newton_steps;
    attempt = {std::move(found), attempt.resolution, 0};
    if (experiment.discretized_variables().empty()) return attempt;
    if (context.stopped()) attempt = better_of(coarser, std::move(attempt));
    if (attempt.discretization_error > 0) return attempt;

    const double allowed = rule.allowed_gap(attempt.solution.upper);
    try {
      next = plan_refinement(experiment, next.last ? kInfinity : allowed, context, attempt);
    } catch (const Stopped&) {
      if (attempt.discretization_error == 0) attempt.discretization_error = kInfinity;  // It is not known.
    }
    const std::optional<Shortfall> stopped = context.stop_reason();
    if (next.resolution.levels == attempt.resolution.levels || stopped) {
      // A solve on too coarse a channel may stall on its roughness, which is then the better explanation.
      if (attempt.discretization_error > allowed)
        attempt.solution.verdict = stopped.value_or(Shortfall::kDiscretization);
      return attempt;
    }
    coarser = attempt;
    attempt.resolution = next.resolution;
  }
}

}  // namespace pirp

#include "host/evaluate/measurement.hpp"

#include "host/evaluate/host_channel.hpp"
#include "host/model/sample/sample.hpp"
#include "host/numerics/vectors.hpp"
#include "host/solve/member.hpp"
#include "pirp/error.hpp"

namespace pirp::evaluation {
namespace {

using model::Resolution;
using model::Role;

/// The work that one information may take: some ten seconds.
constexpr double kMostWork = 2e10;
constexpr int kMostResolutions = 13;
/// The prior's rule starts one level below this many nodes to an axis.
constexpr double kFirstCount = 10;
/// A rough output gains little from each level, so it gets this share of the work. Nor need the prior's rule
/// outdo it by more than the second share of its error, which is taken to start at the third figure.
constexpr double kRoughWorkShare = 0.1, kRoughErrorShare = 1.0 / 16, kFirstRoughError = 0.01;

/// Whether the counts of each value of a whole sample can be enumerated, and are few enough to be worth it.
bool has_affordable_counts(const model::Instance& instance) {
  constexpr double kMostColumns = 2e6;
  const std::optional<int> values =
      instance.observation ? model::countable_values(*instance.observation) : std::nullopt;
  if (!values) return false;
  // The ways to share n draws among the values.
  const auto n = static_cast<double>(instance.n.value_or(1));
  return *values <= 3 ||
         std::lgamma(n + *values) - std::lgamma(n + 1) - std::lgamma(*values) <= std::log(kMostColumns);
}

/// Half the tolerance goes to the prior's rule, and half to the channel's discretised variables.
class QuadratureRefinement {
 public:
  QuadratureRefinement(const model::Experiment& experiment, const AnyPrior& prior, const Table& at,
                       double tolerance, const RunContext& context)
      : experiment_(experiment),
        prior_(prior),
        at_(at),
        tolerance_(tolerance),
        context_(context),
        rough_(std::ranges::any_of(experiment.discretized_variables(), &model::DiscretizedVariable::rough)),
        budget_(rough_ ? kRoughWorkShare * kMostWork : kMostWork),
        best_{.error = kFirstRoughError, .counts = Point(experiment.instance().dimension, kFirstCount)} {}

  Measurement run() {
    std::optional<Resolution> next = measure_at(Resolution::for_tolerance(tolerance_));
    try {
      for (int tried = 1; next && tried < kMostResolutions; ++tried) next = measure_at(*next);
    } catch (const Stopped&) {
      return best_;
    } catch (const std::runtime_error&) {
      return best_;  // A finer channel is out of reach, and the error so far stands.
    }
    return best_;
  }

 private:
  Approximation integrate(const HostChannel& channel, const Point& counts) {
    Approximation found = channel.scores_and_information(prior_.rule(counts), at_, context_);
    budget_ -= found.work;
    return found;
  }

  RefinedRule refine_prior_rule(const Resolution& resolution) {
    // One level back, so that the first comparison is with the rule that served last time.
    Point start = best_.counts;
    for (double& count : start) count /= kNodeGrowth;
    const double tolerance = std::max(tolerance_ / 2, rough_ ? kRoughErrorShare * best_.error : 0);
    const HostChannel channel(experiment_, resolution, context_);
    RefinedRule rule = refine_node_counts(
        start, prior_.axes, {tolerance, budget_},
        [&](const Point& counts) { return integrate(channel, counts); }, context_);
    if (std::isinf(rule.error)) throw NotComputable(kQuadratureTooLong);
    return rule;
  }

  /// Sets best_, and returns the resolution that its errors ask for, if there is one and it is affordable.
  std::optional<Resolution> measure_at(const Resolution& resolution) {
    const double budget_before = budget_;
    const RefinedRule rule = refine_prior_rule(resolution);
    Measurement found = Measurement::of(rule.values, rule.error, resolution);
    found.counts = rule.counts;

    // As in DiscretizationErrorEstimator: twice the change from one level finer.
    std::vector<model::DiscretizationErrorEstimator::Estimate> estimates;
    for (int variable = 0; variable < std::ssize(experiment_.discretized_variables()); ++variable) {
      const Approximation finer =
          integrate({experiment_, resolution.refined(variable), context_}, rule.counts);
      const double error = 2 * largest_difference(finer.values, rule.values);
      const double unresolved = experiment_.discretized_variables()[variable].unresolved;
      estimates.push_back({error + unresolved, error >= unresolved});
      found.error += estimates.back().error;
    }
    best_ = std::move(found);
    // The next resolution would cost about twice as much.
    if (2 * (budget_before - budget_) > budget_) return std::nullopt;
    return one_level_finer(resolution, estimates, tolerance_ / 2);
  }

  const model::Experiment& experiment_;
  const AnyPrior& prior_;
  const Table& at_;
  double tolerance_;
  const RunContext& context_;
  bool rough_;
  double budget_;
  Measurement best_;
};

}  // namespace

Measurement Measurement::of(std::span<const double> values, double error, const Resolution& resolution) {
  Measurement found{.information = {values.back()}, .error = error, .resolution = resolution};
  for (const double score : values.first(values.size() - 1)) found.scores.push_back({score});
  return found;
}

Measurement measure_by_quadrature(const model::Experiment& experiment, const AnyPrior& prior, const Table& at,
                                  double tolerance, const RunContext& context) {
  return QuadratureRefinement(experiment, prior, at, tolerance, context).run();
}

bool needs_simulation(const model::Instance& instance) {
  const model::Spec& spec = instance.spec;
  if (!instance.observation || spec.observations[0].role != Role::kTarget ||
      std::ranges::any_of(spec.statistics, &model::Statistic::is_after_bar)) {
    return false;
  }
  return (model::read_sample(instance).irreducible && !has_affordable_counts(instance)) ||
         has_moving_edges(instance);
}

Measurement measure_by_simulation(const model::Instance& instance, const AnyPrior& prior, const Table& at,
                                  const Simulator& simulator) {
  if (simulator.draws < 2) throw InputError("`draws` must be at least 2");
  const Simulation simulation = has_moving_edges(instance) && (prior.log_density || prior.is_discrete())
                                    ? simulate_edges(instance, prior, at)
                                    : simulate_on_nodes(instance, prior, at, simulator.context);
  Measurement found{.information = simulator.information(simulation), .simulated = true};
  for (Index i = 0; i < at.size(); ++i) found.scores.push_back(simulator.score(simulation, i));
  return found;
}

}  // namespace pirp::evaluation

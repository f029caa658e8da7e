#include "host/evaluate/sufficiency.hpp"

#include <algorithm>

#include "host/asymptotics/asymptotic_model.hpp"
#include "host/evaluate/continuous_priors.hpp"
#include "host/evaluate/measurement.hpp"
#include "host/numerics/refinement.hpp"

namespace pirp::evaluation {
namespace {

using asymptotics::AsymptoticModel;
using model::Role;

/// The limit is as accurate as the Fisher informations, if this many of them in all suffice.
constexpr RefinementGoal kLimitGoal{.tolerance = 1e-7, .budget = 3e4};
/// The integrand is often constant, so the rule starts small.
constexpr double kFirstLimitCount = 6;

model::Spec with_statistics_as(Role role, model::Spec spec) {
  for (model::Statistic& statistic : spec.statistics) {
    if (statistic.role != Role::kHidden) statistic.role = role;
  }
  return spec;
}

}  // namespace

bool has_statistic(const model::Spec& spec, Role role) {
  return std::ranges::count(spec.statistics, role, &model::Statistic::role) > 0;
}

bool has_sufficiency_index(const model::Spec& spec) {
  return spec.observations.size() == 1 && spec.observations[0].role != Role::kTarget &&
         !has_statistic(spec, Role::kFixed) && !has_statistic(spec, Role::kEach);
}

model::Spec with_side_in_target(model::Spec spec) {
  return with_statistics_as(Role::kTarget, std::move(spec));
}

model::Spec with_whole_sample(model::Spec spec) {
  spec.observations[0].role = Role::kTarget;
  spec.approximate = false;
  return with_statistics_as(Role::kHidden, std::move(spec));
}

double sufficiency_limit(const model::Spec& spec, const model::Setting& setting, const AnyPrior& prior,
                         const RunContext& context) {
  if (prior.is_discrete()) throw NotComputable("under a discrete prior, any consistent statistic tends to 1");
  const AsymptoticModel part(with_side_in_target(spec), setting, discretizer(context), context);
  const AsymptoticModel whole(with_whole_sample(spec), setting, discretizer(context), context);
  const int dimension = whole.dimension();
  if (whole.ranks().both < dimension || std::ssize(prior.axes) < dimension ||
      part.indistinguishable_points(asymptotics::Seen::kBoth)) {
    throw NotComputable("the statistics do not identify the parameters, or the prior has no density");
  }
  part.require_ratio();
  whole.require_ratio();
  if (part.ranks().both < dimension) return 0;

  const auto integrate = [&](const Point& counts) {
    const DiscreteMeasure rule = prior.rule(counts);
    double mean = 0;
    for (Index i = 0; i < rule.size(); ++i) {
      const Point point = to_point(rule.points[i]);
      const double difference = part.log_ratio(point) - whole.log_ratio(point);
      if (std::isfinite(difference)) mean += rule.weights[i] * difference;
    }
    return Approximation{{sufficiency_index(mean)}, static_cast<double>(rule.size())};
  };
  const RefinedRule limit =
      refine_node_counts(Point(dimension, kFirstLimitCount), prior.axes, kLimitGoal, integrate, context);
  if (limit.error > kRoughSufficiency) throw NotComputable(kQuadratureTooLong);
  return limit.values[0];
}

}  // namespace pirp::evaluation

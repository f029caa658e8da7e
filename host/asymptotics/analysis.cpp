#include "host/asymptotics/analysis.hpp"

#include <fmt/format.h>

#include "host/asymptotics/jeffreys.hpp"
#include "host/asymptotics/ordered/ordered_analysis.hpp"
#include "host/model/quadrature/mass_profile.hpp"

namespace pirp::asymptotics {
namespace {

AsymptoticPrior pirp_of(const AsymptoticModel& model, double most_work) {
  model.require_pirp();
  const ScalarField log_density = [&model](const Point& point) { return model.log_pirp(point); };
  const auto density =
      model.density(log_density, model.instance().constraints.empty() ? most_work : kInfinity);
  if (!density) return AsymptoticPrior::up_to_constant(model.domain(), log_density);
  AsymptoticPrior prior = AsymptoticPrior::smooth(density, density->log_total());
  prior.feasible = prior.meets_constraints(model.instance());
  return prior;
}

void require_identifiable(const AsymptoticModel& model) {
  if (model.ranks().both < model.dimension()) {
    throw NotComputable(fmt::format("the statistics identify only {} of the {} dimensions of the parameters",
                                    model.ranks().both, model.dimension()));
  }
  model.require_ratio();
  if (const auto pair = model.indistinguishable_points(Seen::kBoth)) {
    throw NotComputable(
        fmt::format("the statistics cannot tell {} from {}, so many priors are optimal; narrow the range",
                    model.describe(pair->first), model.describe(pair->second)));
  }
}

void find_limit(const model::Setting& setting, const Discretizer& discretize, Analysis& analysis) {
  const AsymptoticModel& model = *analysis.model;
  require_identifiable(model);
  if (model.ranks().side == 0) return find_smooth_limit(setting, discretize, analysis);
  find_collapsed_limit(analysis);
  if (analysis.limit && !analysis.limit->meets_constraints(model.instance())) {
    analysis.limit.reset();
    analysis.tendency.clear();
    throw NotComputable("the prior would collapse where the constraints may forbid it");
  }
}

}  // namespace

void attempt(std::string& reason, const char* failure, const std::function<void()>& work) {
  const auto note = [&](const char* cause) {
    reason += fmt::format("{}{}: {}.", reason.empty() ? "" : " ", failure, cause);
  };
  try {
    work();
  } catch (const NotComputable& error) {
    note(error.what());
  } catch (const model::CannotDiscretize& error) {
    note(error.what());
  }
}

Analysis analyze(const model::Spec& spec, const model::Setting& setting, const Discretizer& discretize,
                 const RunContext& context, double most_work) {
  if (spec.has_conditional_parameters()) return analyze_on_finite_ranges(spec, setting, context);
  Analysis analysis{.most_work = most_work};
  attempt(analysis.reason, "Neither the PIRP nor a limit in n is claimed", [&] {
    std::shared_ptr<const AsymptoticModel> model;
    try {
      model = std::make_shared<const AsymptoticModel>(spec, setting, discretize, context);
    } catch (const CannotIntegrate&) {
      analysis.cannot_integrate = true;
      throw;
    }
    if (model->ranks().both == 0) throw NotComputable("the information stays bounded as n grows");
    analysis.model = std::move(model);
  });
  if (!analysis.model) return analysis;
  attempt(analysis.reason, "There is no PIRP", [&] { analysis.pirp = pirp_of(*analysis.model, most_work); });
  attempt(analysis.reason, "No limit is claimed", [&] {
    try {
      find_limit(setting, discretize, analysis);
    } catch (const DivergentIntegral&) {
      analysis.diverges = true;
      throw;
    }
  });
  return analysis;
}

void add_stated_priors(const model::Spec& spec, const model::Setting& setting, const Discretizer& discretize,
                       Index points, bool are_named, const RunContext& context, Analysis& analysis) {
  // In nanoseconds, roughly. Beside another prior, a grid that nobody asked for should not hold up the
  // answer.
  constexpr double kMostWork = 6e10, kMostUnaskedWork = 1e9;
  if (analysis.cannot_integrate) {
    analysis.reason.clear();
    attempt(analysis.reason, "No limit is claimed",
            [&] { find_limit_up_to_constant(spec, setting, context, analysis); });
  }
  const bool is_wanted = are_named || (!analysis.pirp && !analysis.limit);
  attempt(analysis.why_no_jeffreys, "There is no Jeffreys prior", [&] {
    const auto jeffreys = std::make_shared<Jeffreys>(
        spec, setting, discretize, (is_wanted ? kMostWork : kMostUnaskedWork) / static_cast<double>(points),
        context);
    analysis.jeffreys = jeffreys_prior(jeffreys, analysis.pirp, analysis.limit);
    analysis.jeffreys_source = jeffreys;
  });
}

}  // namespace pirp::asymptotics

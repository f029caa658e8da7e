#include "host/asymptotics/analysis.hpp"

#include <fmt/format.h>

#include "host/asymptotics/jeffreys.hpp"
#include "host/model/quadrature/mass_profile.hpp"

namespace pirp::asymptotics {
namespace {

/// Runs one part of the analysis, and records why if it has no answer.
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

AsymptoticPrior pirp_of(const AsymptoticModel& model) {
  model.require_pirp();
  const auto density = std::make_shared<const Density>(
      model.domain(), pointwise([&model](const Point& point) { return model.log_pirp(point); }),
      model.context());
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

Analysis analyze(const model::Spec& spec, const model::Setting& setting, const Discretizer& discretize,
                 const RunContext& context) {
  Analysis analysis;
  attempt(analysis.reason, "Neither continuous prior is claimed", [&] {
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
  attempt(analysis.reason, "There is no PIRP", [&] { analysis.pirp = pirp_of(*analysis.model); });
  attempt(analysis.reason, "No limit is claimed", [&] { find_limit(setting, discretize, analysis); });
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

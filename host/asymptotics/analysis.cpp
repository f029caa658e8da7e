#include "host/asymptotics/analysis.hpp"

#include <fmt/format.h>

#include "host/model/quadrature/mass_profile.hpp"

namespace pirp::asymptotics {
namespace {

/// Runs one part of the analysis, and records why if it has no answer.
void attempt(Analysis& analysis, const char* failure, const std::function<void()>& work) {
  const auto note = [&](const char* cause) {
    analysis.reason += fmt::format("{}{}: {}.", analysis.reason.empty() ? "" : " ", failure, cause);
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
  attempt(analysis, "Neither continuous prior is claimed", [&] {
    auto model = std::make_shared<const AsymptoticModel>(spec, setting, context);
    if (model->ranks().both == 0) throw NotComputable("the information stays bounded as n grows");
    analysis.model = std::move(model);
  });
  if (!analysis.model) return analysis;
  attempt(analysis, "There is no PIRP", [&] { analysis.pirp = pirp_of(*analysis.model); });
  attempt(analysis, "No limit is claimed", [&] { find_limit(setting, discretize, analysis); });
  return analysis;
}

}  // namespace pirp::asymptotics

#include "host/evaluate/continuous_priors.hpp"

#include <set>

#include "host/discretize/model_rows.hpp"
#include "solvers/problem.hpp"

namespace pirp::evaluation {
namespace {

/// The middles of a grid's cells, since a density may be infinite on the edge.
Table default_points(const model::Instance& instance) {
  // To an axis, by dimension: a few thousand points at most. Odd counts include the centre.
  constexpr int kCounts[] = {201, 41, 13, 7, 5, 3, 2};
  const Index entry = std::min<Index>(instance.dimension, std::ssize(kCounts)) - 1;
  return numerics::cell_centres(instance.domain, kCounts[entry]);
}

std::optional<ContinuousPrior> shown(const std::optional<asymptotics::AsymptoticPrior>& prior,
                                     const Table& points, const model::Instance& instance) {
  if (!prior || !prior->is_placed()) return std::nullopt;
  ContinuousPrior found{.density = prior->density(points, instance.domain), .weights = prior->set_weights};
  for (int k = 0; k < instance.dimension; ++k) {
    if (!prior->collapses_along(k)) continue;
    auto& values = found.atoms.emplace_back(instance.parameters[k].name, std::vector<double>()).second;
    for (const Point& point : prior->set) values.push_back(point[k]);
    found.dimension = prior->set_dimension + instance.dimension - std::popcount(prior->set_axes);
  }
  return found;
}

}  // namespace

std::vector<model::Setting> settings_apart_from_n(const model::Spec& spec) {
  std::vector<model::Setting> settings = model::batch(spec);
  std::set<std::map<std::string, double>> seen;
  std::erase_if(settings, [&](const model::Setting& setting) { return !seen.insert(setting.values).second; });
  return settings;
}

asymptotics::Analysis continuous_priors(const model::Spec& spec, const model::Setting& setting,
                                        const RunContext& context) {
  const auto discretize = [&context](const model::Spec& variant, const model::Setting& member) {
    return model::fine_family(variant, member, context);
  };
  return asymptotics::analyze(spec, setting, discretize, context);
}

Limit describe(const asymptotics::Analysis& analysis, const model::Instance& instance,
               const Coordinates& at) {
  Limit found{instance.given, analysis.regime, analysis.reason};
  if (!analysis.pirp && !analysis.limit) return found;
  const Table points = at.empty() ? default_points(instance) : instance.points_of(at, "`at`");
  found.at = instance.coordinates_of(points);
  found.pirp = shown(analysis.pirp, points, instance);
  found.limit = analysis.agree ? found.pirp : shown(analysis.limit, points, instance);
  if (!analysis.tendency.empty()) found.verdict = "As n grows, the priors " + analysis.tendency + ".";
  return found;
}

Limit describe(const Stopped& stopped, const Named<double>& given) {
  return {.given = given,
          .reason = "The run was stopped before the continuous priors were found.",
          .stop = Verdict(stopped.reason).stop()};
}

}  // namespace pirp::evaluation

#include "host/evaluate/continuous_priors.hpp"

#include <fmt/format.h>

#include <set>

#include "host/discretize/model_rows.hpp"
#include "host/numerics/sample_points.hpp"
#include "host/numerics/vectors.hpp"
#include "solvers/problem.hpp"

namespace pirp::evaluation {
namespace {

/// The middles of a grid's cells, since a density may be infinite on the edge.
Table default_points(const model::Instance& instance) {
  // To an axis, by dimension: a few thousand points at most. Odd counts include the centre.
  constexpr int kCounts[] = {201, 41, 13, 7, 5, 3, 2, 2};
  // In more dimensions a grid shows nothing, and a few points only show the form of the result.
  constexpr int kScattered = 5;
  if (instance.dimension <= std::ssize(kCounts))
    return numerics::cell_centres(instance.domain, kCounts[instance.dimension - 1]);
  return numerics::table_of(numerics::generic_points(instance.domain, kScattered), instance.dimension);
}

Table points_for(const model::Instance& instance, const Coordinates& at) {
  return at.empty() ? default_points(instance) : instance.points_of(at, "`at`");
}

ContinuousPrior up_to_constant(const asymptotics::AsymptoticPrior& prior, const Table& points) {
  ContinuousPrior found{.normalized = false};
  for (Index i = 0; i < points.size(); ++i)
    found.density.push_back(
        std::exp(found.log_density.emplace_back(prior.unnormalized(to_point(points[i])))));
  return found;
}

std::optional<ContinuousPrior> shown(const std::optional<asymptotics::AsymptoticPrior>& prior,
                                     const Table& points, const model::Instance& instance) {
  if (!prior || !prior->is_placed()) return std::nullopt;
  if (prior->unnormalized) return up_to_constant(*prior, points);
  ContinuousPrior found{.density = prior->density(points, instance.domain), .weights = prior->set_weights};
  if (!found.density.empty()) found.normalized = found.proper = true;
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

asymptotics::Discretizer discretizer(const RunContext& context) {
  return [&context](const model::Spec& spec, const model::Setting& setting, int level) {
    model::FineModel fine = model::fine_model(spec, setting, level, context);
    const model::Discretized& made = fine.discretized;
    const auto work = static_cast<double>(made.work_per_cell * made.columns + made.work_per_row);
    return asymptotics::FineChannel{std::move(fine.rows), made.columns, work};
  };
}

asymptotics::Analysis continuous_priors(const model::Spec& spec, const model::Setting& setting,
                                        const RunContext& context) {
  return asymptotics::analyze(spec, setting, discretizer(context), context);
}

asymptotics::Analysis all_continuous_priors(const model::Instance& instance, const model::Setting& setting,
                                            const Coordinates& at, const RunContext& context) {
  asymptotics::Analysis analysis = continuous_priors(instance.spec, setting, context);
  const bool has_ranges = std::ranges::all_of(std::span(instance.parameters).first(instance.dimension),
                                              &model::FreeParameter::is_range);
  const Index points = has_ranges ? points_for(instance, at).size() : 1;
  asymptotics::add_stated_priors(instance.spec, setting, discretizer(context), points, !at.empty(), context,
                                 analysis);
  return analysis;
}

Limit describe(const asymptotics::Analysis& analysis, const model::Instance& instance,
               const Coordinates& at) {
  Limit found{instance.given, analysis.regime, analysis.reason};
  found.jeffreys_reason = analysis.why_no_jeffreys;
  if (analysis.jeffreys) found.n = instance.n;
  if (!analysis.pirp && !analysis.limit && !analysis.jeffreys) return found;
  const Table points = points_for(instance, at);
  found.at = instance.coordinates_of(points);
  const auto show = [&](const std::optional<asymptotics::AsymptoticPrior>& prior, std::string& reason) {
    try {
      return shown(prior, points, instance);
    } catch (const numerics::NotComputable& error) {
      reason += fmt::format("{}A density is left out: {}.", reason.empty() ? "" : " ", error.what());
      return std::optional<ContinuousPrior>();
    }
  };
  found.pirp = show(analysis.pirp, found.reason);
  found.limit = analysis.agree ? found.pirp : show(analysis.limit, found.reason);
  const auto is_same = [&](const std::optional<asymptotics::AsymptoticPrior>& other) {
    return analysis.jeffreys && other && !other->pieces.empty() && !analysis.jeffreys->pieces.empty() &&
           other->pieces[0].density == analysis.jeffreys->pieces[0].density;
  };
  found.jeffreys = is_same(analysis.pirp)    ? found.pirp
                   : is_same(analysis.limit) ? found.limit
                                             : show(analysis.jeffreys, found.jeffreys_reason);
  if (!analysis.tendency.empty()) found.verdict = "As n grows, the priors " + analysis.tendency + ".";
  return found;
}

Limit describe(const Stopped& stopped, const Named<double>& given) {
  return {.given = given,
          .reason = "The run was stopped before the continuous priors were found.",
          .stop = Verdict(stopped.reason).stop()};
}

}  // namespace pirp::evaluation

#include "host/api/limit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "host/api/model_report.hpp"
#include "host/discretize/model_rows.hpp"

namespace pirp {
namespace {

using limits::Continuous;

/// The middles of a grid's cells, since a density may be infinite on the edge.
Table default_points(const model::Instance& instance) {
  constexpr double kCounts[] = {201, 41, 13, 7, 5, 3};
  const double count = instance.dimension > std::ssize(kCounts) ? 2 : kCounts[instance.dimension - 1];
  Domain grid = instance.domain;
  for (int k = 0; k < instance.dimension; ++k) {
    Axis& axis = grid.axes[k];
    axis.values.clear();
    for (int i = 0; i < count; ++i) axis.values.push_back(std::lerp(axis.low, axis.high, (i + 0.5) / count));
  }
  for (PointFunction& cut : grid.cuts)
    cut = [cut](std::span<const double> point) { return cut(point) + 1e-9; };
  return grid.grid_points();
}

std::optional<ContinuousPrior> shown(const std::optional<Continuous>& prior, const Table& points,
                                     const model::Instance& instance) {
  if (!prior || !prior->is_placed()) return {};
  ContinuousPrior found{.density = prior->density(points, instance.domain), .weights = prior->set_weights};
  for (int k = 0; k < instance.dimension; ++k) {
    if ((prior->set_axes >> k & 1) == 0) continue;
    auto& values = found.atoms.emplace_back(instance.parameters[k].name, std::vector<double>()).second;
    for (const Point& point : prior->set) values.push_back(point[k]);
    found.dimension = prior->set_dimension + instance.dimension - std::popcount(prior->set_axes);
  }
  return found;
}

}  // namespace

MeteredChannel::MeteredChannel(const RunContext& context, const model::Experiment& experiment,
                               const model::Resolution& resolution)
    : discretized(experiment.discretize(resolution)), rows(model::host_family(context, discretized)) {}

limits::Reading MeteredChannel::read(const limits::Cubature& prior, const Table& at,
                                     const RunContext& context) const {
  constexpr double kWorkPerNode = 2000;
  const limits::Achievement achieved = limits::achievement(rows, prior, context);
  limits::Reading reading{
      limits::scores(rows, at, achieved.mixture, context),
      static_cast<double>(achieved.cells) * (2.0 + discretized.work_per_cell) +
          static_cast<double>(prior.weights.size()) * (kWorkPerNode + discretized.work_per_row)};
  reading.values.push_back(achieved.information);
  return reading;
}

std::vector<model::Setting> settings_apart_from_n(const model::Spec& spec) {
  std::vector<model::Setting> settings = model::batch(spec);
  std::set<std::map<std::string, double>> seen;
  std::erase_if(settings, [&](const model::Setting& setting) { return !seen.insert(setting.values).second; });
  return settings;
}

limits::Theory continuous_priors(const model::Spec& spec, const model::Setting& setting,
                                 const RunContext& context) {
  const auto discretize = [&context](const model::Spec& variant, const model::Setting& member) {
    return model::fine_family(variant, member, context);
  };
  return limits::theory(spec, setting, discretize, context);
}

Limit describe(const limits::Theory& theory, const model::Instance& instance, const Coordinates& at) {
  Limit found{instance.given, theory.regime, theory.reason};
  Table points = instance.points_of(at, "`at`");
  if (!theory.pirp && !theory.limit) return found;
  if (at.empty()) points = default_points(instance);
  found.at = instance.coordinates_of(points);
  found.pirp = shown(theory.pirp, points, instance);
  found.limit = theory.agree ? found.pirp : shown(theory.limit, points, instance);
  if (!theory.tendency.empty()) found.verdict = "As n grows, the priors " + theory.tendency + ".";
  return found;
}

Report limit(const Model& model, const LimitOptions& options) {
  const model::Spec& spec = model.spec();
  const Command command(options);
  Report report = report_on(model, command);
  for (const model::Setting& setting : settings_apart_from_n(spec)) {
    const model::Instance instance(spec, setting);
    std::ignore = instance.points_of(options.at, "`at`");
    try {
      report.limits.push_back(
          describe(continuous_priors(spec, setting, command.context()), instance, options.at));
    } catch (const Stopped& stopped) {
      report.limits.push_back(
          {.given = instance.given, .reason = kStoppedBeforeLimit, .stop = Verdict(stopped.reason).stop()});
    }
  }
  return report;
}

}  // namespace pirp

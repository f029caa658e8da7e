#include "host/run/limit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "pirp/model.hpp"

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
    for (const limits::Point& point : prior->set) values.push_back(point[k]);
    found.dimension = prior->set_dimension + instance.dimension - std::popcount(prior->set_axes);
  }
  return found;
}

}  // namespace

limits::Poll poll_of(Runner& runner) {
  return [&runner] {
    if (const Stop reason = runner.stop_reason(); reason != Stop::kConverged) throw limits::Stopped{reason};
  };
}

MeteredChannel::MeteredChannel(Runner& runner, const model::Experiment& experiment,
                               const model::Resolution& resolution)
    : discretized(experiment.discretize(resolution)),
      rows([&runner, problem = ModelProblem{discretized.rows}](const Table& points) {
        return runner.channel(problem, points);
      }) {}

limits::Reading MeteredChannel::read(const limits::Cubature& prior, const Table& at,
                                     const limits::Poll& poll) const {
  constexpr double kWorkPerNode = 2000;
  const limits::Achievement achieved = limits::achievement(rows, prior, poll);
  limits::Reading reading{
      limits::scores(rows, at, achieved.mixture, poll),
      static_cast<double>(achieved.cells) * (2.0 + discretized.work_per_cell) +
          static_cast<double>(prior.weights.size()) * (kWorkPerNode + discretized.work_per_row)};
  reading.values.push_back(achieved.information);
  return reading;
}

Table points_in(const Coordinates& coordinates, const model::Instance& instance, const std::string& flag) {
  if (coordinates.empty()) return {instance.dimension};
  std::vector<std::string> names(instance.dimension);
  for (int k = 0; k < instance.dimension; ++k) names[k] = instance.parameters[k].name;
  const std::size_t count = coordinates[0].second.size();
  Table points = limits::zeros(static_cast<Index>(count), instance.dimension);
  for (const auto& [name, values] : coordinates) {
    const auto place = std::ranges::find(names, name);
    if (place == names.end()) {
      throw InputError(fmt::format("{}: \"{}\" is no parameter of interest{}", flag, name,
                                   model::suggestion(name, names)));
    }
    if (values.size() != count ||
        !std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) {
      throw InputError(fmt::format("{}: every point needs a finite value of {}", flag, name));
    }
    for (Index i = 0; i < points.size(); ++i) points[i][place - names.begin()] = values[i];
  }
  for (const std::string& name : names) {
    if (std::ranges::count(coordinates, name, &Coordinates::value_type::first) != 1) {
      throw InputError(fmt::format("{}: every point needs one value of {}", flag, name));
    }
  }
  return points;
}

Coordinates coordinates_of(const Table& points, const model::Instance& instance) {
  Coordinates all;
  for (int k = 0; k < instance.dimension && points.size() > 0; ++k) {
    auto& values = all.emplace_back(instance.parameters[k].name, std::vector<double>()).second;
    for (Index i = 0; i < points.size(); ++i) values.push_back(points[i][k]);
  }
  return all;
}

Limit describe(const limits::Theory& theory, const model::Instance& instance, const Coordinates& at) {
  Limit found{instance.given, theory.regime, theory.reason};
  Table points = points_in(at, instance, "--at");
  if (!theory.pirp && !theory.limit) return found;
  if (at.empty()) points = default_points(instance);
  found.at = coordinates_of(points, instance);
  found.pirp = shown(theory.pirp, points, instance);
  found.limit = theory.agree ? found.pirp : shown(theory.limit, points, instance);
  if (!theory.tendency.empty()) found.verdict = "As n grows, the priors " + theory.tendency + ".";
  return found;
}

Report limit(const Model& model, const LimitOptions& options) {
  const model::Spec& spec = model.spec();
  Runner runner(options);
  Report report{.device = "cpu", .model = spec.text, .approximation = spec.approximate ? "normal" : ""};
  std::set<std::map<std::string, double>> done;
  for (const model::Setting& setting : model::batch(spec)) {
    if (!done.insert(setting.values).second) continue;
    const model::Instance instance(spec, setting);
    points_in(options.at, instance, "--at");
    try {
      report.limits.push_back(describe(limits::theory(spec, setting, poll_of(runner)), instance, options.at));
    } catch (const limits::Stopped& stopped) {
      report.limits.push_back(
          {.given = instance.given, .reason = kStoppedBeforeLimit, .stop = stopped.reason});
    }
  }
  return report;
}

}  // namespace pirp

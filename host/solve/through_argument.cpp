// A continuum whose parameters act through one number alone.
#include <map>

#include "host/solve/steps.hpp"

namespace pirp {
namespace {

struct ValueNotTaken {};

Table preimages(const model::SoleArgument& argument, const Table& values) {
  Table points;
  for (const double value : values.values) {
    const std::optional<Point> point = argument.preimage(value);
    if (!point) throw ValueNotTaken{};
    points.width = static_cast<int>(point->size());
    points.push_back(*point);
  }
  return points;
}

/// The same prior with its atoms moved to other points, and so in another order.
Solution moved_to(Solution prior, const Table& points) {
  std::map<Point, double> atoms;
  for (Index i = 0; i < points.size(); ++i) atoms[to_point(points[i])] += prior.weights[i];
  prior.points = {points.width};
  prior.weights.clear();
  for (const auto& [point, weight] : atoms) {
    prior.points.push_back(point);
    prior.weights.push_back(weight);
  }
  return prior;
}

}  // namespace

std::optional<Solution> solve_through(const model::SoleArgument& argument, const Families& families,
                                      const Goal& goal, const RunContext& context, const Solution* start) {
  const auto in_domain = [&](const Solution& prior) {
    return moved_to(prior, preimages(argument, prior.points));
  };
  const Families of_values{
      [&](const Table& values) { return families.on_host(preimages(argument, values)); },
      [&](const Table& values) { return families.for_scan(preimages(argument, values)); }};
  RunContext inner = context;
  if (context.on_improvement)
    inner.on_improvement = [&](const Solution& prior) { context.on_improvement(in_domain(prior)); };

  std::optional<Solution> from;
  if (start != nullptr && start->points.width == argument.dimension()) {
    Table values{1};
    for (Index i = 0; i < start->points.size(); ++i) values.values.push_back(argument.at(start->points[i]));
    from = moved_to(*start, values);
  }
  try {
    return in_domain(
        solve_continuum({{argument.range()}}, of_values, {}, goal, inner, from ? &*from : nullptr));
  } catch (const ValueNotTaken&) {
    return {};
  }
}

}  // namespace pirp

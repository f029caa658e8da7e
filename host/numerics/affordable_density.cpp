#include "host/numerics/affordable_density.hpp"

#include <algorithm>

#include "host/numerics/interactions.hpp"

namespace pirp::numerics {
namespace {

/// An integral usually takes so many nodes to an axis, or to each of its cells.
constexpr double kLeastAxisNodes = 24, kAxisNodesPerCell = 3;
constexpr std::size_t kLeastSeparated = 3;
/// A smaller interaction, in the logarithm, is none. It is looked for at so many points, and in the features.
constexpr double kNoInteraction = 1e-7;
constexpr int kSeparationProbes = 10;

/// With fewer values than this, the probes and the integrals of even a product would not fit.
constexpr double kLeastUsefulValues = 1000;

struct OverBudget {};

}  // namespace

std::vector<std::vector<int>> separate_axes(const Domain& domain, const ScalarField& log_density) {
  const std::vector<int> axes = domain.free_axes();
  if (axes.size() < kLeastSeparated || axes.size() < domain.axes.size() || !domain.cuts.empty())
    return {axes};
  std::vector<Point> points = generic_points(domain, kSeparationProbes);
  add_probes_in_features(domain, points);
  std::vector<std::pair<Point, Point>> probes;
  for (std::size_t i = 1; i < points.size(); ++i) probes.emplace_back(points[i / 2], points[i]);
  std::vector<Unit> units;
  units.reserve(axes.size());
  for (const int k : axes) units.push_back({k});
  const auto function = [&](const Point& point) { return std::vector{log_density(point)}; };
  const Interactions found = find_interactions(function, units, probes, kNoInteraction)[0];
  std::vector<std::vector<int>> groups;
  for (const int k : axes) {
    if (std::vector<int> group = connected_to(k, found.partners); group[0] == k)
      groups.push_back(std::move(group));
  }
  return groups;
}

double values_to_integrate(const Domain& domain, const std::vector<std::vector<int>>& groups) {
  double total = 0;
  for (const std::vector<int>& group : groups) {
    double values = 1;
    for (const int k : group)
      values *=
          std::max(kLeastAxisNodes, kAxisNodesPerCell * static_cast<double>(domain.axes[k].edges.size()));
    total += values;
  }
  return total;
}

std::shared_ptr<const Density> affordable_density(const Domain& domain, const ScalarField& log_density,
                                                  double most_values, const RunContext& context) {
  if (domain.axes.size() >= kLeastSeparated && most_values < kLeastUsefulValues) return nullptr;
  const std::vector<std::vector<int>> groups = separate_axes(domain, log_density);
  if (values_to_integrate(domain, groups) > most_values) return nullptr;
  const auto left = std::make_shared<double>(most_values);
  const ScalarField counted = [log_density, left](const Point& point) {
    if (--*left < 0) throw OverBudget{};
    return log_density(point);
  };
  try {
    const Point anchor = generic_points(domain, 1)[0];
    const double at_anchor = groups.size() == 1 ? NAN : log_density(anchor);
    if (!std::isfinite(at_anchor)) {
      auto density = std::make_shared<const Density>(domain, pointwise(counted), context);
      *left = kInfinity;
      return density;
    }
    double log_total = at_anchor;
    for (const std::vector<int>& group : groups) {
      Domain part;
      for (const double value : anchor) part.axes.push_back(Axis::pinned(value));
      for (const int k : group) part.axes[k] = domain.axes[k];
      log_total += Density(part, pointwise([&](const Point& at) { return counted(at) - at_anchor; }), context)
                       .log_total();
    }
    return std::make_shared<const Density>(domain, pointwise(log_density), log_total, context);
  } catch (const OverBudget&) {
    return nullptr;
  }
}

}  // namespace pirp::numerics

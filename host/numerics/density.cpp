#include "host/numerics/density.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "host/numerics/boundary_limit.hpp"
#include "host/numerics/gauss_legendre.hpp"

namespace pirp::numerics {
namespace {

/// An integral that halving leaves in doubt by more than this share of itself has a pole that is too strong.
constexpr double kDivergent = 1e-4;
/// A panel that is both this narrow and this light only chased a pole, and a rule can do without its edges.
constexpr double kNarrowPanel = 1e-3, kLightPanel = 1e-5;
/// Even the narrowest panel gains a node as a rule's count grows by 1.6. Otherwise two rules could agree by
/// being the same where it matters.
constexpr double kNodesPerLogCount = 2.2;
/// A marginal is linear between corners: so many to a section, and at least the second number to a panel.
constexpr double kCornersPerSection = 1024, kCornersPerPanel = 8;
/// The marginal of a lifted coordinate has no panels, and is that of a rule with about this many nodes.
constexpr double kNodesForLiftedMarginal = 4000;

/// A composite Gauss rule for a section's parameter, on the panels that the integral needed. Half of `count`
/// is shared out by their length and half evenly, and each gets two nodes more.
DiscreteMeasure line_rule(const std::vector<Panel>& panels, double count) {
  std::set<double> edges = {0, 1};
  const double total = sum_over(panels, &Panel::mass);
  for (const Panel& panel : panels) {
    if (panel.to - panel.from > kNarrowPanel || panel.mass() > kLightPanel * total)
      edges.insert({panel.from, panel.to});
  }
  DiscreteMeasure rule{{1}};
  for (auto from = edges.begin(), to = std::next(from); to != edges.end(); ++from, ++to) {
    const double share = (*to - *from + 1.0 / static_cast<double>(edges.size() - 1)) / 2;
    const double wanted = std::max(2 + count * share, kNodesPerLogCount * std::log(count));
    const double pieces = std::ceil(wanted / GaussLegendre::kMostNodes), half = (*to - *from) / pieces / 2;
    const GaussLegendre& gauss = GaussLegendre::of(static_cast<int>(std::ceil(wanted / pieces)));
    for (int piece = 0; piece < pieces; ++piece) {
      for (std::size_t i = 0; i < gauss.nodes.size(); ++i) {
        const double u = *from + half * (2 * piece + 1 + gauss.nodes[i]);
        rule.add({&u, 1}, half * gauss.weights[i]);
      }
    }
  }
  return rule;
}

/// The mass in the first `share` of a panel. From -1 to x, P_k integrates to (P_k+1 - P_k-1) / (2k + 1).
double partial_mass(const Panel& panel, double share) {
  std::array<double, GaussLegendre::kMostNodes + 1> p{};
  legendre_polynomials(2 * share - 1, std::span(p).first(panel.series.size() + 1));
  double area = panel.series[0] * share;
  for (int k = 1; k < std::ssize(panel.series); ++k)
    area += panel.series[k] * (p[k + 1] - p[k - 1]) / (4 * k + 2);
  return (panel.to - panel.from) * area;
}

}  // namespace

Density::Density(Domain domain, LogDensity log_density, const RunContext& context, Lift lift)
    : domain_(std::move(domain)),
      log_density_(std::move(log_density)),
      context_(context),
      lift_(std::move(lift)),
      axes_(domain_.free_axes()),
      panels_(domain_.axes.size()) {
  if (axes_.empty()) {
    const Point point = domain_.low_corner();
    log_total_ =
        domain_.contains(point) ? log_density_({static_cast<int>(point.size()), point})[0] : -kInfinity;
    return;
  }
  const double total = sum_over(panels(axes_[0]), &Panel::mass);
  if (!(total < kInfinity && sum_over(panels(axes_[0]), &Panel::unresolved) <= kDivergent * total))
    throw DivergentIntegral("its integral over the domain diverges; keep the range away from the pole");
  log_total_ = std::log(total);
}

Density::Density(Domain domain, LogDensity log_density, double log_total, const RunContext& context)
    : domain_(std::move(domain)),
      log_density_([log_density = std::move(log_density), log_total](const Table& points) {
        std::vector<double> values = log_density(points);
        for (double& value : values) value -= log_total;  // Its own exponential might overflow.
        return values;
      }),
      context_(context),
      axes_(domain_.free_axes()),
      log_scale_(log_total),
      panels_(domain_.axes.size()) {}

const std::vector<Panel>& Density::panels(int axis) const {
  std::optional<std::vector<Panel>>& kept = panels_[axis];
  if (kept) return *kept;
  std::vector<int> order = axes_;
  std::iter_swap(order.begin(), std::ranges::find(order, axis));
  return kept.emplace(integrate_along(order, domain_, log_density_, lift_, context_));
}

std::vector<double> Density::at(const Table& points) const {
  const ScalarField log_at = [&](const Point& point) { return log_density_({points.width, point})[0]; };
  std::vector<double> values;
  for (Index i = 0; i < points.size(); ++i) {
    context_.throw_if_stopped();
    Point point = domain_.low_corner();
    for (const int k : axes_) point[k] = points[i][k];
    const double value = domain_.covers(point) ? value_or_boundary_limit(domain_, log_at, point) : -kInfinity;
    values.push_back(std::isnan(value) ? 0 : std::exp(value - log_total_));
  }
  return values;
}

DistributionFunction Density::marginal(int axis) const {
  if (!domain_.axes[axis].is_free()) {
    if (!lift_) return {{{domain_.axes[axis].low, 0}, {domain_.axes[axis].low, 1}}};
    const double count = std::pow(kNodesForLiftedMarginal, 1.0 / static_cast<double>(axes_.size()));
    return DistributionFunction::of(rule(Point(domain_.axes.size(), count)), axis);
  }
  const double total = sum_over(panels(axis), &Panel::mass);
  DistributionFunction found;
  double before = 0;
  for (const Panel& panel : panels(axis)) {
    const int steps =
        static_cast<int>(std::max(kCornersPerPanel, kCornersPerSection * (panel.to - panel.from)));
    for (int step = 0; step <= steps; ++step) {
      const double share = static_cast<double>(step) / steps;
      found.corners.push_back({panel.section.at(std::lerp(panel.from, panel.to, share)),
                               (before + partial_mass(panel, share)) / total});
    }
    before += panel.mass();
  }
  return found;
}

void Density::add_nodes(Point& point, std::span<const int> axes, double volume,
                        const std::vector<DiscreteMeasure>& lines, DiscreteMeasure& into) const {
  if (axes.empty()) {
    into.add(point, volume);
    if (lift_) lift_(into.points[into.size() - 1]);
    return;
  }
  context_.throw_if_stopped();
  const DiscreteMeasure& line = lines[axes[0]];
  for (const Section& section : sections(domain_, point, axes)) {
    for (Index i = 0; i < line.size(); ++i) {
      point[axes[0]] = section.at(line.points[i][0]);
      const double slope = section.slope(point[axes[0]]);
      if (slope > 0) add_nodes(point, axes.subspan(1), volume * line.weights[i] * slope, lines, into);
    }
  }
}

DiscreteMeasure Density::volume_rule(std::span<const double> counts) const {
  std::vector<DiscreteMeasure> lines(domain_.axes.size());
  double size = 1;
  for (const int k : axes_) {
    lines[k] = line_rule(panels(k), counts[k]);
    size *= static_cast<double>(lines[k].size());
  }
  if (size > kMostNodes) throw NotComputable("the prior needs too many nodes");
  Point point = domain_.low_corner();
  DiscreteMeasure all{{static_cast<int>(point.size())}};
  add_nodes(point, axes_, 1, lines, all);
  return all;
}

DiscreteMeasure Density::rule(std::span<const double> counts) const {
  DiscreteMeasure all = volume_rule(counts);
  const std::vector<double> logs = log_density_(all.points);
  for (Index i = 0; i < all.size(); ++i) all.weights[i] *= std::exp(logs[i] - log_total_);
  DiscreteMeasure kept = all.restricted([](auto, double mass) { return mass > 0 && mass < kInfinity; });
  kept.normalize();
  return kept;
}

}  // namespace pirp::numerics

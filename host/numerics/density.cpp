#include "host/numerics/density.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "host/numerics/search.hpp"
#include "host/numerics/square_roots.hpp"

namespace pirp::limits {
namespace {

using Panel = Density::Panel;

/// The tolerance bounds the error of interpolation. That of a smooth integral is about its square.
struct Effort {
  int nodes, first_panels;
  double tolerance;
};
constexpr Effort kEfforts[] = {{16, 4, 1e-9}, {20, 1, 1e-4}, {12, 1, 1e-3}, {10, 1, 5e-3},
                               {8, 1, 3e-2},  {7, 1, 0.1},   {6, 1, 0.3},   {5, 1, 0.5}};
constexpr std::size_t kMostPanels = 200;
constexpr Index kMostPoints = 3'000'000;

Point corner(const Domain& domain) {
  Point point;
  for (const Axis& axis : domain.axes) point.push_back(axis.low);
  return point;
}

double sum(const std::vector<Panel>& panels, const auto& part) {
  double total = 0;
  for (const Panel& panel : panels) total += std::invoke(part, panel);
  return total;
}

/// Nested adaptive quadrature.
class Integrator {
 public:
  Integrator(const Domain& domain, const LogDensity& log_density, const Density::Lift& lift, Effort effort)
      : domain_(domain), log_density_(log_density), lift_(lift), effort_(effort), point_(corner(domain)) {}

  /// Along the first of `axes`, of the integral over the others.
  std::vector<Panel> line(std::span<const int> axes) {
    std::vector<Panel> panels;
    for (const Span& span : spans(domain_, point_, axes)) {
      for (double i = 0; i < effort_.first_panels; ++i) {
        panels.push_back(measure({span, i / effort_.first_panels, (i + 1) / effort_.first_panels}, axes));
      }
    }
    const auto allowed = [&] { return effort_.tolerance * sum(panels, &Panel::mass); };
    while (sum(panels, &Panel::gain) > allowed() && panels.size() < kMostPanels) {
      Panel& worst = *std::ranges::max_element(panels, {}, &Panel::gain);
      const double middle = (worst.from + worst.to) / 2;
      Panel upper = measure({worst.span, middle, worst.to}, axes);
      worst = measure({worst.span, worst.from, middle}, axes);
      panels.push_back(std::move(upper));
    }
    if (sum(panels, &Panel::error) > allowed()) panels[0].unresolved += sum(panels, &Panel::error);
    return panels;
  }

 private:
  Panel measure(Panel panel, std::span<const int> axes) {
    const Gauss& gauss = Gauss::of(effort_.nodes);
    const Span& span = panel.span;
    const double half = (panel.to - panel.from) / 2;
    std::vector<double> places, values;
    Table points{static_cast<int>(point_.size())};
    for (int i = 0; i < effort_.nodes; ++i) {
      point_[axes[0]] = places.emplace_back(span.at(panel.from + half * (1 + gauss.nodes[i])));
      if (axes.size() == 1) {
        points.push_back(point_);
        if (lift_) lift_(points[i]);
        continue;
      }
      const std::vector<Panel> inner = line(axes.subspan(1));
      values.push_back(sum(inner, &Panel::mass));
      panel.unresolved += half * gauss.weights[i] * span.slope(places[i]) * sum(inner, &Panel::unresolved);
    }
    if (axes.size() == 1) values = densities(points);
    double noise = 0;
    bool spent = half < 1e-13 * panel.to;
    for (int i = 0; i < effort_.nodes; ++i) {
      const double clearance = span.clearance(places[i]);
      // A node that falls on a pole stands for no mass: the others show whether the pole is integrable.
      values[i] = values[i] < kInfinity ? values[i] * span.slope(places[i]) : 0;
      const double rounding = domain_.cuts.empty() ? kEpsilon * std::abs(places[i]) : span.rounding();
      noise += half * gauss.weights[i] * values[i] * std::fmin(1, 4 * rounding / clearance);
      spent |= clearance < 16 * rounding;
    }
    for (int k = 0; k < effort_.nodes; ++k) panel.series.push_back(dot(gauss.transform[k], values));
    panel.error = half * (std::abs(panel.series.back()) + std::abs(panel.series.end()[-2]));
    panel.gain = spent ? 0 : std::max(0.0, panel.error - noise);
    return panel;
  }

  std::vector<double> densities(const Table& points) {
    if ((spent_points_ += points.size()) > kMostPoints)
      throw NoAnswer("the density is too rough to integrate");
    std::vector<double> values = log_density_(points);
    for (double& value : values) {
      if (!(value < kInfinity) && 20 * ++undefined_ > spent_points_ + 100) {
        throw NoAnswer("the density is infinite or undefined on part of the domain");
      }
      value = std::exp(value);
    }
    return values;
  }

  const Domain& domain_;
  const LogDensity& log_density_;
  const Density::Lift& lift_;
  Effort effort_;
  Point point_;
  Index spent_points_ = 0, undefined_ = 0;
};

/// Nodes and weights for a span's parameter, shared out between the panels that the integral needed.
std::vector<std::pair<double, double>> line_rule(const std::vector<Panel>& panels, double count) {
  std::set<double> edges = {0, 1};
  const double total = sum(panels, &Panel::mass);
  for (const Panel& panel : panels) {
    if (panel.to - panel.from > 1e-3 || panel.mass() > 1e-5 * total) edges.insert({panel.from, panel.to});
  }
  std::vector<std::pair<double, double>> rule;
  for (auto from = edges.begin(), to = std::next(from); to != edges.end(); ++from, ++to) {
    const double wanted = 2 + count * (*to - *from + 1.0 / static_cast<double>(edges.size() - 1)) / 2;
    const double pieces = std::ceil(wanted / kMostGaussNodes), half = (*to - *from) / pieces / 2;
    const Gauss& gauss = Gauss::of(static_cast<int>(std::ceil(wanted / pieces)));
    for (int piece = 0; piece < pieces; ++piece) {
      for (std::size_t i = 0; i < gauss.nodes.size(); ++i) {
        rule.emplace_back(*from + half * (2 * piece + 1 + gauss.nodes[i]), half * gauss.weights[i]);
      }
    }
  }
  return rule;
}

}  // namespace

LogDensity pointwise(std::function<double(const Point&)> log_density) {
  return [log_density = std::move(log_density)](const Table& points) {
    std::vector<double> values(points.size());
    for (Index i = 0; i < points.size(); ++i) values[i] = log_density(to_point(points[i]));
    return values;
  };
}

Density::Density(Domain domain, LogDensity log_density, Lift lift)
    : domain_(std::move(domain)),
      log_density_(std::move(log_density)),
      lift_(std::move(lift)),
      axes_(free_axes(domain_)),
      panels_(domain_.axes.size()) {
  if (axes_.size() > std::size(kEfforts))
    throw NoAnswer("a density in over 8 parameters cannot be integrated");
  if (axes_.empty()) {
    const Point point = corner(domain_);
    log_total_ =
        domain_.contains(point) ? log_density_({static_cast<int>(point.size()), point})[0] : -kInfinity;
    return;
  }
  const double total = sum(panels(axes_[0]), &Panel::mass);
  if (!(total < kInfinity && sum(panels(axes_[0]), &Panel::unresolved) <= 1e-4 * total)) {
    throw Divergent("its integral over the domain diverges; keep the range away from the pole");
  }
  log_total_ = std::log(total);
}

const std::vector<Panel>& Density::panels(int axis) const {
  std::optional<std::vector<Panel>>& kept = panels_[axis];
  if (kept) return *kept;
  std::vector<int> order = axes_;
  std::iter_swap(order.begin(), std::ranges::find(order, axis));
  std::vector<Panel> found = Integrator(domain_, log_density_, lift_, kEfforts[order.size() - 1]).line(order);
  std::ranges::sort(found, {}, [](const Panel& panel) { return std::pair(panel.span.low, panel.from); });
  return kept.emplace(std::move(found));
}

std::vector<double> Density::at(const Table& points) const {
  const Height log_at = [&](const Point& point) { return log_density_({points.width, point})[0]; };
  std::vector<double> values;
  for (Index i = 0; i < points.size(); ++i) {
    Point point = corner(domain_);
    for (const int k : axes_) point[k] = points[i][k];
    const double value = covers(domain_, point) ? edge_value(domain_, log_at, point) : -kInfinity;
    values.push_back(std::isnan(value) ? 0 : std::exp(value - log_total_));
  }
  return values;
}

Distribution Density::marginal(int axis) const {
  if (std::ranges::count(axes_, axis) == 0) {
    if (!lift_) return {{{domain_.axes[axis].low, 0}, {domain_.axes[axis].low, 1}}};
    return Distribution::of(rule(Point(domain_.axes.size(), std::pow(4000, 1.0 / axes_.size()))), axis);
  }
  const double total = sum(panels(axis), &Panel::mass);
  Distribution found;
  double before = 0;
  for (const Panel& panel : panels(axis)) {
    const double length = panel.to - panel.from;
    const int steps = static_cast<int>(std::max(8.0, 1024 * length));
    std::vector<double> p(panel.series.size() + 1);
    for (int step = 0; step <= steps; ++step) {
      const double share = static_cast<double>(step) / steps;
      legendre(2 * share - 1, p);
      double area = panel.series[0] * share;
      for (int k = 1; k < std::ssize(panel.series); ++k) {
        area += panel.series[k] * (p[k + 1] - p[k - 1]) / (4 * k + 2);
      }
      found.corners.emplace_back(panel.span.at(std::lerp(panel.from, panel.to, share)),
                                 (before + length * area) / total);
    }
    before += panel.mass();
  }
  return found;
}

void Density::add_nodes(Point& point, std::span<const int> axes, double volume,
                        const std::vector<std::vector<std::pair<double, double>>>& lines,
                        Cubature& into) const {
  if (axes.empty()) {
    into.points.push_back(point);
    if (lift_) lift_(into.points[std::ssize(into.weights)]);
    return into.weights.push_back(volume);
  }
  for (const Span& span : spans(domain_, point, axes)) {
    for (const auto& [u, weight] : lines[axes[0]]) {
      const double x = point[axes[0]] = span.at(u);
      if (span.slope(x) > 0) add_nodes(point, axes.subspan(1), volume * weight * span.slope(x), lines, into);
    }
  }
}

Cubature Density::nodes(std::span<const double> counts) const {
  std::vector<std::vector<std::pair<double, double>>> lines(domain_.axes.size());
  double size = 1;
  for (const int k : axes_) size *= static_cast<double>((lines[k] = line_rule(panels(k), counts[k])).size());
  if (size > kMostPoints) throw NoAnswer("the prior needs too many nodes");
  Point point = corner(domain_);
  Cubature all{{static_cast<int>(point.size())}};
  add_nodes(point, axes_, 1, lines, all);
  return all;
}

Cubature Density::rule(std::span<const double> counts) const {
  const Cubature all = nodes(counts);
  const std::vector<double> logs = log_density_(all.points);
  Cubature kept{{all.points.width}};
  for (Index i = 0; i < all.points.size(); ++i) {
    const double mass = all.weights[i] * std::exp(logs[i] - log_total_);
    if (!(mass > 0 && mass < kInfinity)) continue;
    kept.points.push_back(all.points[i]);
    kept.weights.push_back(mass);
  }
  const double total = std::accumulate(kept.weights.begin(), kept.weights.end(), 0.0);
  for (double& weight : kept.weights) weight /= total;
  return kept;
}

}  // namespace pirp::limits

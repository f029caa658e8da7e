#include "host/numerics/adaptive_quadrature.hpp"

#include "common/invariant.hpp"
#include "host/numerics/discrete_measure.hpp"
#include "host/numerics/gauss_legendre.hpp"
#include "host/numerics/not_computable.hpp"
#include "host/numerics/partition.hpp"
#include "host/numerics/vectors.hpp"

namespace pirp::numerics {
namespace {

/// The tolerance bounds the relative error of interpolation. That of a smooth integral is about its square.
struct Effort {
  int nodes, first_panels;
  double tolerance;
};
/// By dimension. The cost is the nodes to that power, which these keep within kMostNodes.
constexpr Effort kEfforts[] = {{16, 4, 1e-9}, {20, 1, 1e-4}, {12, 1, 1e-3}, {10, 1, 5e-3},
                               {8, 1, 3e-2},  {7, 1, 0.1},   {6, 1, 0.3},   {5, 1, 0.5}};
/// So many nodes to each cell of the model's partition see its features, and halving does the rest.
constexpr int kNodesPerCell = 3;
/// On one line, beyond a few for each first panel. It is enough to halve down to rounding at several poles.
constexpr std::size_t kMostPanels = 200;
/// Halving ends where the nodes would differ only by rounding: in u, or in their distance from an end.
constexpr double kNarrowestPanel = 1e-13, kLeastClearanceInRoundings = 16;
/// A few nodes may fall on poles. If more than one in twenty do, beyond the first five, a whole region has.
constexpr Index kNodesPerUndefined = 20, kUndefinedAllowance = 5;

class NestedIntegral {
 public:
  NestedIntegral(const Domain& domain, const LogDensity& log_density, const Lift& lift, Effort effort,
                 const RunContext& context)
      : domain_(domain),
        log_density_(log_density),
        lift_(lift),
        effort_(effort),
        gauss_(GaussLegendre::of(effort.nodes)),
        context_(context),
        point_(domain.low_corner()) {}

  /// Along the first of `axes`, at the outer coordinates in point_.
  std::vector<Panel> line(std::span<const int> axes) {
    std::vector<Panel> panels;
    for (const Section& section : sections(domain_, point_, axes)) {
      const std::vector<double> ends = first_ends(section, domain_.axes[axes[0]]);
      for (std::size_t i = 1; i < ends.size(); ++i)
        panels.push_back(measure({section, ends[i - 1], ends[i]}, axes));
    }
    const std::size_t most_panels = kMostPanels + 4 * panels.size();
    const auto allowed = [&] { return effort_.tolerance * sum_over(panels, &Panel::mass); };
    while (sum_over(panels, &Panel::reducible_error) > allowed() && panels.size() < most_panels) {
      Panel& worst = *std::ranges::max_element(panels, {}, &Panel::reducible_error);
      const double middle = (worst.from + worst.to) / 2;
      Panel upper = measure({worst.section, middle, worst.to}, axes);
      worst = measure({worst.section, worst.from, middle}, axes);
      panels.push_back(std::move(upper));
    }
    const double error = sum_over(panels, &Panel::error);
    if (error > allowed()) panels[0].unresolved += error;
    return panels;
  }

 private:
  /// Of the first panels, in the section's parameter. None is so long that its nodes could step over one of
  /// its cells, so they end at every break.
  [[nodiscard]] std::vector<double> first_ends(const Section& section, const Axis& axis) const {
    std::vector<double> ends;
    for (int i = 0; i <= effort_.first_panels; ++i)
      ends.push_back(static_cast<double>(i) / effort_.first_panels);
    double start = section.low, shortest = kInfinity;
    for (std::size_t i = 1; i < axis.edges.size(); ++i) {
      const double from = axis.edges[i - 1], to = axis.edges[i];
      if (to <= section.low || from >= section.high) continue;
      shortest = std::min(shortest, to - from);
      if (from <= start || (to - start) * kNodesPerCell <= effort_.nodes * shortest) continue;
      ends.push_back(section.parameter_at(from));
      start = from;
      shortest = to - from;
    }
    std::ranges::sort(ends);
    ends.erase(std::unique(ends.begin(), ends.end(),
                           [](double a, double b) { return b - a <= kNarrowestPanel * b; }),
               ends.end());
    return ends;
  }

  Panel measure(Panel panel, std::span<const int> axes) {
    context_.throw_if_stopped();
    const double half = (panel.to - panel.from) / 2;
    std::vector<double> places(effort_.nodes), values;
    for (int i = 0; i < effort_.nodes; ++i)
      places[i] = panel.section.at(panel.from + half * (1 + gauss_.nodes[i]));
    if (axes.size() == 1) values = densities(axes[0], places);
    for (int i = 0; axes.size() > 1 && i < effort_.nodes; ++i) {
      point_[axes[0]] = places[i];
      const std::vector<Panel> inner = line(axes.subspan(1));
      values.push_back(sum_over(inner, &Panel::mass));
      panel.unresolved +=
          half * gauss_.weights[i] * panel.section.slope(places[i]) * sum_over(inner, &Panel::unresolved);
    }
    fit_series(panel, places, std::move(values));
    return panel;
  }

  void fit_series(Panel& panel, const std::vector<double>& places, std::vector<double> values) const {
    const Section& section = panel.section;
    const double half = (panel.to - panel.from) / 2;
    double noise = 0;
    bool exhausted = half < kNarrowestPanel * panel.to;
    for (int i = 0; i < effort_.nodes; ++i) {
      // A node that falls on a pole stands for no mass: the others show whether the pole is integrable.
      values[i] = values[i] < kInfinity ? values[i] * section.slope(places[i]) : 0;
      // Beside a pole, a value is as uncertain as the node's distance from it.
      const double clearance = section.clearance(places[i]);
      const double rounding = domain_.cuts.empty() ? kEpsilon * std::abs(places[i]) : section.rounding();
      noise += half * gauss_.weights[i] * values[i] * std::fmin(1, 4 * rounding / clearance);
      exhausted |= clearance < kLeastClearanceInRoundings * rounding;
    }
    for (int k = 0; k < effort_.nodes; ++k) panel.series.push_back(dot(gauss_.transform[k], values));
    panel.error = half * (std::abs(panel.series.back()) + std::abs(panel.series.end()[-2]));
    panel.reducible_error = exhausted ? 0 : std::max(0.0, panel.error - noise);
  }

  std::vector<double> densities(int axis, const std::vector<double>& places) {
    Table points{static_cast<int>(point_.size())};
    for (const double place : places) {
      point_[axis] = place;
      points.push_back(point_);
      if (lift_) lift_(points[points.size() - 1]);
    }
    nodes_used_ += points.size();
    if (nodes_used_ > kMostNodes) throw NotComputable("the density is too rough to integrate");

    std::vector<double> values = log_density_(points);
    for (double& value : values) {
      undefined_ += value < kInfinity ? 0 : 1;
      value = std::exp(value);
    }
    if (kNodesPerUndefined * (undefined_ - kUndefinedAllowance) > nodes_used_)
      throw NotComputable("the density is infinite or undefined on part of the domain");
    return values;
  }

  const Domain& domain_;
  const LogDensity& log_density_;
  const Lift& lift_;
  Effort effort_;
  const GaussLegendre& gauss_;
  const RunContext& context_;
  Point point_;
  Index nodes_used_ = 0, undefined_ = 0;
};

}  // namespace

LogDensity pointwise(std::function<double(const Point&)> log_density) {
  return [log_density = std::move(log_density)](const Table& points) {
    std::vector<double> values(points.size());
    for (Index i = 0; i < points.size(); ++i) values[i] = log_density(to_point(points[i]));
    return values;
  };
}

std::vector<Panel> integrate_along(std::span<const int> axes, const Domain& domain,
                                   const LogDensity& log_density, const Lift& lift,
                                   const RunContext& context) {
  invariant(!axes.empty(), "an integral has an axis");
  if (axes.size() > std::size(kEfforts))
    throw NotComputable("a density in over 8 parameters cannot be integrated");
  std::vector<Panel> panels =
      NestedIntegral(domain, log_density, lift, kEfforts[axes.size() - 1], context).line(axes);
  std::ranges::sort(panels, {}, [](const Panel& panel) { return std::pair(panel.section.low, panel.from); });
  return panels;
}

}  // namespace pirp::numerics

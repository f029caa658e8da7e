#include "host/model/quadrature/prior_quadrature.hpp"

#include <algorithm>

#include "host/numerics/discrete_measure.hpp"
#include "host/numerics/gauss_rule.hpp"
#include "host/numerics/weights.hpp"

namespace pirp::model {
namespace {

/// Polynomials cannot follow a prior whose range is over this many times its bulk, but a grid's nodes can.
/// The grid then gets a unit of fineness for so many nodes.
constexpr double kWidestForGauss = 100, kNodesPerFineness = 8;
/// Finding Gauss's nodes costs their number squared, so past this count a grid serves, with tails of this
/// depth.
constexpr int kMostGaussNodes = 200;
constexpr double kGridTail = 32;
/// The choice between Gauss's rule and panels is made at the usual first count, so that it holds at every
/// level.
constexpr int kDecidingCount = 8;
/// Panels are dear, so they leave out tails of exp(-this).
constexpr double kPanelTail = 26;

template <class Rule>
auto under_prior(const FreeParameter& parameter, const Rule& rule) {
  if (!parameter.prior) throw InputError(parameter.place + ": " + parameter.name + " states no prior");
  try {
    return rule(*parameter.prior);
  } catch (const CannotDiscretize& error) {
    throw InputError(parameter.place + ": in the prior of " + parameter.name + ", " + error.what());
  }
}

}  // namespace

DiscreteMeasure plain_prior_quadrature(const FreeParameter& parameter, int count) {
  if (!parameter.weights.empty()) {
    DiscreteMeasure rule{{1}};
    for (std::size_t i = 0; i < parameter.values.size(); ++i) {
      if (parameter.weights[i] == 0) continue;
      rule.points.values.push_back(parameter.values[i]);
      rule.weights.push_back(parameter.weights[i]);
    }
    return rule;
  }
  return under_prior(parameter, [&](const Law& law) {
    if (law.discrete) return quadrature(law);
    if (count > kMostGaussNodes) return quadrature(law, count / kNodesPerFineness, kGridTail);
    const DiscreteMeasure fine = quadrature(law, std::max(kFine, 2.0 * count));
    const double bulk = fine.quantile(0.9) - fine.quantile(0.1);
    if (fine.points.values.back() - fine.points.values.front() > kWidestForGauss * bulk)
      return quadrature(law, count / kNodesPerFineness);
    return numerics::gauss_rule(fine, count);
  });
}

DiscreteMeasure prior_quadrature(const FreeParameter& parameter, int count) {
  const bool needs_panels = parameter.is_continuous() && parameter.edges.size() > 2 &&
                            !sees_cells(plain_prior_quadrature(parameter, kDecidingCount), parameter.edges);
  if (!needs_panels) return plain_prior_quadrature(parameter, count);
  return under_prior(parameter,
                     [&](const Law&) { return quadrature(prior_panels(parameter), panel_fineness(count)); });
}

std::vector<double> likely_values(const FreeParameter& parameter, double tail) {
  return under_prior(parameter, [&](const Law& law) { return quadrature(law, 1, tail).points.values; });
}

OutputGrid prior_panels(const FreeParameter& parameter) {
  return under_prior(parameter, [&](const Law& law) {
    OutputGrid grid(law, Region{}, kPanelTail);
    grid.add_edges(parameter.edges);
    return grid;
  });
}

double panel_fineness(int count) { return 2.0 * count / kDecidingCount; }

bool sees_cells(const DiscreteMeasure& rule, std::span<const double> edges) {
  // A feature spans a few cells, so gaps of twice a cell do not miss it. In a tail, what is missed for a
  // level or two weighs little.
  constexpr double kWidestGap = 2, kWidestGapInTail = 8, kTailMass = 1e-2;
  if (rule.points.values.size() < 2) return edges.size() <= 2;
  std::size_t node = 1;
  const auto weight = [&](std::size_t i) { return rule.weights.empty() ? NAN : rule.weights[i]; };
  double mass_below = weight(0);
  for (std::size_t i = 1; i < edges.size(); ++i) {
    for (; node + 1 < rule.points.values.size() && rule.points.values[node] < edges[i - 1]; ++node)
      mass_below += weight(node);
    const double gap = rule.points.values[node] - rule.points.values[node - 1];
    const bool in_tail = std::min(mass_below, 1 - mass_below) < kTailMass;
    if (gap > (in_tail ? kWidestGapInTail : kWidestGap) * (edges[i] - edges[i - 1])) return false;
  }
  return true;
}

bool sees_cells(const OutputGrid& grid, std::span<const double> edges) {
  return edges.size() <= 2 ||
         sees_cells(DiscreteMeasure{{1, grid.values(grid.nodes(panel_fineness(kDecidingCount)).positions)}},
                    edges);
}

}  // namespace pirp::model

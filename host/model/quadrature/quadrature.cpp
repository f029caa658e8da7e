#include "host/model/quadrature/quadrature.hpp"

#include <algorithm>

#include "host/numerics/weights.hpp"

namespace pirp::model {
namespace {

/// The midpoint rule of cells is only of the second order, so it takes this many cells for a node.
constexpr double kCellsForNode = 64;

}  // namespace

DiscreteMeasure quadrature(const Law& law, double fineness, double tail) {
  return quadrature(OutputGrid(law, Region{}, tail), fineness);
}

DiscreteMeasure quadrature(const OutputGrid& grid, double fineness) {
  const Nodes nodes = grid.nodes(grid.kind() == OutputGrid::kCells ? kCellsForNode * fineness : fineness);
  const Function log_mass(grid.log_mass(Expr::variable(kColumnWeight)));
  std::vector<double> masses = log_masses(nodes, log_mass, grid.variable(), {});
  DiscreteMeasure rule{.points = {1}, .log_total = numerics::normalize_log_weights(masses)};
  if (!(rule.log_total < kInfinity))
    throw CannotDiscretize("the density is not a finite number throughout its support");
  if (std::isinf(rule.log_total)) throw CannotDiscretize("the density is nowhere positive");
  const std::vector<double> values = grid.values(nodes.positions);
  for (std::size_t i = 0; i < masses.size(); ++i) {
    if (masses[i] == 0) continue;
    rule.points.values.push_back(values[i]);
    rule.weights.push_back(masses[i]);
  }
  return rule;
}

Expr overflow_guard(const Law& law, const OutputGrid& grid, const Region& region) {
  // Half the range of a double's logarithm leaves room for the tails, and for peaks between the nodes and
  // probes.
  constexpr double kSafeLog = 300;
  constexpr std::size_t kMostTerms = 512;
  constexpr Index kProbes = 9;
  const std::vector<double> values = grid.values(grid.nodes(1).positions);
  const Function log_density(law.log_density_anywhere());
  bool is_safe = true;
  ProbeGrid(region, law.parents(), kProbes).for_each([&](Values at) {
    double peak = -kInfinity;
    for (const double value : values) {
      at[grid.variable()] = value;
      if (const double here = log_density(at); here < kInfinity) peak = std::max(peak, here);
    }
    is_safe &= std::isinf(peak) || std::abs(peak) < kSafeLog;
  });
  if (is_safe) return 0;
  std::vector<Expr> terms;
  for (std::size_t i = 0; i < values.size(); i += 1 + values.size() / kMostTerms) {
    const Expr term = substitute(law.log_density_anywhere(), {{law.variable, values[i]}});
    terms.push_back(select(term < kInfinity, term, -kInfinity));
  }
  return reduce(Op::kMax, terms);
}

}  // namespace pirp::model

#include "host/model/quadrature/quadrature.hpp"

#include <algorithm>

#include "host/model/quadrature/feature_edges.hpp"
#include "host/numerics/weights.hpp"

namespace pirp::model {
namespace {

/// The midpoint rule of cells is only of the second order, so it takes this many cells for a node. In a
/// formula, where each is a term, fewer have to do.
constexpr double kCellsForNode = 64, kCellsForSymbolicNode = 16;
/// An integral to which the outermost nodes contribute more than this share diverges, or as good as.
constexpr double kLargestFringe = 1e-9;

std::optional<Expr> closed_expectation(const Law& law, const Expr& function) {
  const auto terms = separate(function, law.variable);
  if (!terms) return {};
  Expr total = 0;
  for (const Term& term : *terms) {
    const std::optional<int> power = power_of(term.feature, law.variable);
    const auto moment = power ? law.moment(*power) : std::nullopt;
    if (!moment) return {};
    total += term.coefficient * *moment;
  }
  return total;
}

/// The masses of a grid's nodes, as expressions in the law's parents.
struct SymbolicRule {
  OutputGrid grid;
  Nodes nodes;
  std::vector<Expr> log_masses;

  SymbolicRule(const Law& law, const Region& region, double tail, const std::vector<Expr>& integrands = {})
      : grid(law, region, tail) {
    constexpr Index kMostNodes = 16000;
    grid.add_edges(feature_edges(grid, integrands));
    nodes = grid.nodes(grid.kind() == OutputGrid::kCells ? kCellsForSymbolicNode * kFine : kFine);
    if (std::ssize(nodes.positions) > kMostNodes) {
      throw CannotDiscretize("an integral over the law needs too many nodes; narrow the ranges");
    }
    const Expr width = Expr::variable(kColumnWeight), log_mass = grid.log_mass(width);
    const bool inside = grid.kind() == OutputGrid::kSmooth || grid.kind() == OutputGrid::kCells;
    const Expr anywhere =
        inside ? log_mass : select(law.support.contains(law.variable), log_mass, -kInfinity);
    for (std::size_t i = 0; i < nodes.positions.size(); ++i) {
      log_masses.push_back(
          substitute(anywhere, {{law.variable, nodes.positions[i]}, {width, nodes.widths[i]}}) +
          nodes.log_weights[i]);
    }
  }
};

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

std::vector<Expr> expectations(const Law& law, const std::vector<Expr>& functions, const Region& region) {
  std::vector<Expr> means, shares;
  std::optional<SymbolicRule> rule;
  for (const Expr& function : functions) {
    if (const auto mean = closed_expectation(law, function)) {
      means.push_back(*mean);
      continue;
    }
    if (!rule) {
      Law cut = law;
      for (const Expr& integrand : functions) cut.add_breaks_of(integrand);
      cut.singular |= !cut.breaks.empty();
      rule.emplace(cut, region, 1.5 * kNegligibleTail, functions);
      const Expr log_total = log_sum_exp(rule->log_masses);
      for (const Expr& log_mass : rule->log_masses) shares.push_back(exp(log_mass - log_total));
    }
    const Expr at_position = substitute(function, rule->grid.to_position());
    std::vector<Expr> terms;
    for (const double position : rule->nodes.positions) {
      terms.push_back(times(shares[terms.size()], substitute(at_position, {{law.variable, position}})));
    }
    std::vector<Expr> sizes = terms;
    for (Expr& size : sizes) size = abs(size);
    const bool smooth = rule->grid.kind() == OutputGrid::kSmooth;
    const Expr fringe = (smooth || law.support.low.is(-kInfinity) ? sizes.front() : 0) +
                        (smooth || law.support.high.is(kInfinity) ? sizes.back() : 0);
    means.push_back(select(fringe <= kLargestFringe * reduce(Op::kAdd, sizes), reduce(Op::kAdd, terms), NAN));
  }
  return means;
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

Law normalize(const Law& law, const Region& region) {
  Law scaled = law;
  scaled.normalized = true;
  if (!law.normalized) {
    scaled.log_density = law.log_density - log_sum_exp(SymbolicRule(law, region, kNegligibleTail).log_masses);
  }
  return scaled;
}

}  // namespace pirp::model

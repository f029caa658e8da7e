#include "host/model/resolution/edges.hpp"

#include <algorithm>

#include "host/model/quadrature/prior_quadrature.hpp"

namespace pirp::model {
namespace {

using numerics::Box;
using numerics::Interval;
using numerics::Partition;

/// Each moving break doubles the cases that are resolved, and adds a copy of the nodes.
constexpr std::size_t kMostMovingBreaks = 4;
/// About so many edges are kept among the cells that were not resolved.
constexpr Index kEdgesInDoubt = 64;

}  // namespace

std::vector<Expr> moving_breaks(const std::vector<Expr>& arguments, const Expr& variable, Mask movers,
                                Substitution& switches) {
  std::vector<Expr> places;
  for (const Expr& node : in_order(arguments, [&](const Expr& e) { return !e.uses(variable); })) {
    const bool is_condition = node.is(Op::kLess) || node.is(Op::kLessEqual);
    if (!node.uses(variable) || !node.uses(movers) || node.uses(~(movers | variable.mask()))) continue;
    const std::vector<Expr> own = find_own_breaks(node, variable);
    if (own.empty() || is_unplaced(own[0], variable)) continue;
    if (places.size() + own.size() > kMostMovingBreaks) break;
    places.insert(places.end(), own.begin(), own.end());
    if (is_condition)
      switches.emplace_back(node, Expr::variable(kFirstScratch + static_cast<int>(switches.size())));
  }
  return places;
}

Edges projection(const Partition& partition, int axis) {
  Edges edges{partition.edges(axis)};
  if (partition.unresolved.empty()) return edges;
  std::vector<Interval> ranges;
  for (const Box& cell : partition.unresolved) ranges.push_back(cell[axis]);
  std::ranges::sort(ranges, {}, &Interval::low);
  for (const Interval& range : ranges) {
    if (edges.unresolved.empty() || edges.unresolved.back().high < range.low)
      edges.unresolved.push_back(range);
    edges.unresolved.back() = hull(edges.unresolved.back(), range);
  }
  // Where the answer will be in doubt anyway, a share of the edges gives it as well, and sooner.
  const auto is_in_doubt = [&](double edge) {
    const auto range = std::ranges::upper_bound(edges.unresolved, edge, {}, &Interval::high);
    return range != edges.unresolved.end() && range->low < edge;
  };
  const Index stride = 1 + std::ranges::count_if(edges.fixed, is_in_doubt) / kEdgesInDoubt;
  Index passed = 0;
  std::erase_if(edges.fixed, [&](double edge) { return is_in_doubt(edge) && ++passed % stride != 0; });
  return edges;
}

double unresolved_mass(const Edges& edges, const FreeParameter& parameter) {
  if (edges.unresolved.empty()) return 0;
  FreeParameter cut = parameter;
  cut.edges.clear();
  for (const Interval& range : edges.unresolved) cut.edges.insert(cut.edges.end(), {range.low, range.high});
  const DiscreteMeasure rule = quadrature(prior_panels(cut), 1);
  double mass = 0;
  auto range = edges.unresolved.begin();
  for (std::size_t i = 0; i < rule.points.values.size(); ++i) {
    while (range + 1 != edges.unresolved.end() && range->high < rule.points.values[i]) ++range;
    if (range->contains(rule.points.values[i])) mass += rule.weights[i];
  }
  return mass;
}

}  // namespace pirp::model

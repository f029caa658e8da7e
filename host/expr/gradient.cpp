#include "host/expr/gradient.hpp"

#include <algorithm>

#include "host/expr/derivative.hpp"

namespace pirp::expr {
namespace {

bool is_opaque(const Expr& node) { return node.is(kElement) || node.is(kSum); }

Slope summed(Slope slope, const Expr& sum, const Expr& k) {
  const Expr j = sum.bound_index();
  const auto over_terms = [&](const Expr& term) { return Expr::sum(j, sum.count(), term); };
  if (!slope.component) return {slope.source, 1, {}, over_terms(slope.factor * slope.across)};
  const Expr& component = *slope.component;
  if (!component.uses_index(j)) return {slope.source, over_terms(slope.factor), component};
  if (component.same(j) && sum.count() == slope.source->rows)
    return {slope.source, 1, {}, substitute(slope.factor, {{j, k}})};
  return {slope.source, 1, {}, over_terms(times(equal(component, k), slope.factor))};
}

}  // namespace

std::vector<Slope> gradient(const Expr& expr, Mask mask, const Expr& k) {
  std::vector<Slope> slopes;
  for (const Expr& leaf :
       in_order({&expr, 1}, [&](const Expr& e) { return is_opaque(e) || !e.uses(mask); })) {
    if (!is_opaque(leaf) || !leaf.uses(mask)) continue;
    const Expr factor = derivative(expr, leaf);
    if (factor.is(0)) continue;
    if (leaf.is(kElement)) {
      if ((leaf.source()->mask & mask) != 0) slopes.push_back({leaf.source(), factor, leaf[0]});
      continue;
    }
    for (const Slope& of_term : gradient(leaf[0], mask, k)) {
      Slope& slope = slopes.emplace_back(summed(of_term, leaf, k));
      slope.factor *= factor;
    }
  }
  return slopes;
}

Composition innermost(const Expr& expr, Mask mask) {
  // Any such part lies on every path to an input, and so on this one.
  std::vector<Expr> path = {expr};
  while (!is_opaque(path.back()) && !path.back().operands().empty() && path.back().uses(mask)) {
    path.push_back(
        *std::ranges::find_if(path.back().operands(), [&](const Expr& e) { return e.uses(mask); }));
  }
  const Expr placeholder = Expr::variable(std::countr_one(expr.mask()));
  for (auto inner = path.rbegin(); inner + 1 != path.rend(); ++inner) {
    const Expr outer = substitute(expr, {{*inner, placeholder}});
    if (!outer.uses(mask))
      return {*inner, substitute(derivative(outer, placeholder), {{placeholder, *inner}})};
  }
  return {expr, 1};
}

}  // namespace pirp::expr

#include "host/expr/saturation.hpp"

#include "host/expr/function.hpp"

namespace pirp::expr {
namespace {

/// The rest of a product, if `factor` is one of its factors.
std::optional<Expr> cofactor(const Expr& product, const Expr& factor) {
  if (product.same(factor)) return 1;
  for (int side = 0; product.is(Op::kMultiply) && side < 2; ++side) {
    if (const std::optional<Expr> rest = cofactor(product[side], factor)) return *rest * product[1 - side];
  }
  return {};
}

double least_value(const Expr& expr, std::span<const numerics::Interval> bounds) {
  numerics::Interval range;
  Function(expr).evaluate(bounds, {&range, 1});
  return range.low;
}

}  // namespace

std::optional<Saturation> as_saturation(const Expr& node) {
  for (int side = 0; node.is(Op::kDivide) && node[1].is(Op::kAdd) && side < 2; ++side) {
    const Expr& shared = node[1][side];
    if (const std::optional<Expr> rest = cofactor(node[0], shared))
      return Saturation{*rest, shared, node[1][1 - side]};
  }
  return {};
}

std::optional<Expr> log_odds_of(const Expr& p) {
  const std::optional<Saturation> form = as_saturation(p);
  if (!form || !form->rest.is(1)) return {};
  if (form->shared.is(1) && form->other.is(Op::kExp)) return -form->other[0];
  if (form->other.is(1) && form->shared.is(Op::kExp)) return form->shared[0];
  return {};
}

Expr complement(const Expr& p) {
  if (p.is(Op::kMin) && p[1].is_constant()) return max(complement(p[0]), 1 - p[1]);
  if (p.is(Op::kMax) && p[1].is_constant()) return min(complement(p[0]), 1 - p[1]);
  if (p.is(Op::kSubtract) && p[0].is(1)) return p[1];
  if (p.is(Op::kExp)) return -expm1(p[0]);
  if (p.is(Op::kDivide) && p[0].is(Op::kErfc) && p[1].is(2)) return erfc(-p[0][0]) / 2;
  const std::optional<Saturation> form = as_saturation(p);
  return form && form->rest.is(1) ? 1 / (1 + form->shared / form->other) : 1 - p;
}

Expr with_single_uses(const Expr& expr, std::span<const numerics::Interval> bounds) {
  for (const Expr& node : all_nodes({&expr, 1})) {
    const std::optional<Saturation> form = as_saturation(node);
    if (!form || form->shared.is_constant() || node.indices() != 0) continue;
    if (least_value(form->shared, bounds) < 0 || !(least_value(form->other, bounds) > 0)) continue;
    return with_single_uses(substitute(expr, {{node, form->rest / (1 + form->other / form->shared)}}),
                            bounds);
  }
  return expr;
}

}  // namespace pirp::expr

#include "host/expr/single_use.hpp"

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

Expr with_single_uses(const Expr& expr, std::span<const numerics::Interval> bounds) {
  for (const Expr& node : in_order({&expr, 1}, [](const Expr&) { return false; })) {
    for (int side = 0; node.is(Op::kDivide) && node[1].is(Op::kAdd) && side < 2; ++side) {
      const Expr &shared = node[1][side], &other = node[1][1 - side];
      const std::optional<Expr> rest = shared.is_constant() ? std::nullopt : cofactor(node[0], shared);
      if (!rest || least_value(shared, bounds) < 0 || !(least_value(other, bounds) > 0)) continue;
      return with_single_uses(substitute(expr, {{node, *rest / (1 + other / shared)}}), bounds);
    }
  }
  return expr;
}

}  // namespace pirp::expr

#include "host/expr/cancellation.hpp"

#include <algorithm>
#include <bit>

#include "host/expr/derivative.hpp"
#include "host/expr/saturation.hpp"

namespace pirp::expr {
namespace {

/// A chance has a few operations around a few curves. Looking further would make long sums slow.
constexpr int kMostArithmetic = 6;
constexpr std::size_t kMostCurves = 4;
/// Of a sum's usual size: what rounding leaves of constants that cancel, as in 1 - (0.1 + 0.9).
constexpr double kCancelled = 1e-14;
/// Until all the curves are this near their limits, the sum as it is written has lost two digits at most.
constexpr double kNearLimit = 0.01;

bool is_arithmetic(const Expr& e) {
  return e.is(Op::kAdd) || e.is(Op::kSubtract) || e.is(Op::kMultiply) || e.is(Op::kDivide) ||
         e.is(Op::kNegate);
}

/// With an irregular number for each part that is not arithmetic. A rational function of those parts that
/// vanishes there vanishes everywhere.
double generic_value(const Expr& e, int depth = 2 * kMostArithmetic) {
  if (e.is_constant()) return e.value();
  if (depth == 0 || !is_arithmetic(e)) return 0.25 + std::ldexp(static_cast<double>(e.hash()), -65);
  return Expr(e.op(), generic_value(e[0], depth - 1), generic_value(e.operands().back(), depth - 1)).value();
}

/// A value that a curve approaches, and the curve less that value, as scale * distance.
struct Approach {
  Expr curve, limit, distance, scale = 1;
};

std::vector<Approach> approaches_of(const Expr& f) {
  if (f.is(Op::kExp)) return {{f, 1, expm1(f[0])}, {f, 0, f}};
  if (f.is(Op::kExpm1)) return {{f, -1, exp(f[0])}};
  if (f.is(Op::kErfc)) return {{f, 2, -erfc(-f[0])}, {f, 0, f}};
  if (f.is(Op::kTanh)) return {{f, 1, -2 / (1 + exp(2 * f[0]))}, {f, -1, 2 / (1 + exp(-2 * f[0]))}};
  if (!f.is(Op::kDivide) || !f[1].is(Op::kAdd)) return {};
  std::optional<Saturation> form = as_saturation(f);
  for (int side = 0; !form && side < 2; ++side) {
    if (f[1][side].is(1)) form = {f[0], 1, f[1][1 - side]};
  }
  if (!form) return {};
  return {{f, form->rest, form->other / f[1], -form->rest}, {f, 0, form->shared / f[1], form->rest}};
}

void add_curves(const Expr& e, int depth, std::vector<Expr>& into) {
  if (!approaches_of(e).empty()) {
    if (std::ranges::none_of(into, [&](const Expr& known) { return known.same(e); })) into.push_back(e);
  } else if (depth > 0 && is_arithmetic(e)) {
    for (const Expr& operand : e.operands()) add_curves(operand, depth - 1, into);
  }
}

/// The fewest of the curves, each with a limit, that leave the sum no larger than `rounding`.
std::optional<std::vector<Approach>> limits_that_cancel(const Expr& sum, std::span<const Expr> curves,
                                                        double rounding) {
  if (std::abs(generic_value(sum)) <= rounding) return std::vector<Approach>();
  if (curves.empty()) return {};
  std::optional<std::vector<Approach>> best = limits_that_cancel(sum, curves.subspan(1), rounding);
  for (const Approach& approach : approaches_of(curves[0])) {
    auto others =
        limits_that_cancel(substitute(sum, {{approach.curve, approach.limit}}), curves.subspan(1), rounding);
    if (!others || (best && others->size() + 1 >= best->size())) continue;
    others->insert(others->begin(), approach);
    best = std::move(others);
  }
  return best;
}

}  // namespace

std::optional<Telescoped> telescoped(const Expr& sum) {
  std::vector<Expr> curves;
  if (sum.is(Op::kAdd) || sum.is(Op::kSubtract)) add_curves(sum, kMostArithmetic, curves);
  if (curves.empty() || curves.size() > kMostCurves) return {};
  const double size = std::abs(generic_value(sum));
  const auto limits = std::isfinite(size) ? limits_that_cancel(sum, curves, kCancelled * size) : std::nullopt;
  if (!limits || limits->empty()) return {};

  const Expr placeholder = Expr::variable(std::countr_one(sum.mask()));
  Telescoped found{{}, 1};
  Expr rest = sum;
  for (const auto& [curve, limit, distance, scale] : *limits) {
    const Expr slope = derivative(substitute(rest, {{curve, placeholder}}), placeholder);
    if (slope.uses(placeholder)) return {};
    found.terms.push_back(slope * scale * distance);
    if (limits->size() > 1) found.is_better *= abs(distance) < kNearLimit;
    rest = substitute(rest, {{curve, limit}});
  }
  return found;
}

}  // namespace pirp::expr

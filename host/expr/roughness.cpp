#include "host/expr/roughness.hpp"

#include <algorithm>
#include <optional>

#include "host/expr/chain_rule.hpp"

namespace pirp::expr {
namespace {

using numerics::Interval;
using Kind = Variation::Kind;

// Over such distances a polynomial of degree 9, which is what five Gauss nodes integrate, follows each
// function to about six digits.
/// For an exponent, and for the argument of a wave or a sigmoid.
constexpr double kExponentScale = 2, kWaveScale = 1.5;
/// In a tail the function is small and monotone, so this share of the distance into the tail is added.
constexpr double kTailShare = 0.5, kGaussianTailShare = 0.25;
/// Near a pole or a branch point, this many times the distance from it.
constexpr double kPoleRatio = 2;

bool is_flat(const Variation& x) { return x.slope.low == 0 && x.slope.high == 0; }

/// The least absolute value.
double clearance(const Interval& range) { return std::max({0.0, range.low, -range.high}); }

/// A slope that overflowed to NaN rules out nothing.
double steepness(const Interval& slope) { return slope.is_empty() ? kInfinity : slope.magnitude(); }

/// The whole width would miss an operand that goes out and back, and the slope alone is often far too large.
double movement(const Variation& x) { return std::min(steepness(x.slope), 2 * x.value.width()); }

/// How far the logarithm can move.
double relative_movement(const Variation& x) {
  return is_flat(x) ? 0 : std::min(x.log_slope, movement(x) / clearance(x.value));
}

/// Over a wide cell, 1 + exp(u) has a great slope in one place and a small value in another, though its
/// logarithm moves no faster than u.
double log_slope_of(Op op, const Variation& a, const Variation& b) {
  if (op == Op::kExp) return movement(a);
  if (op == Op::kMultiply || op == Op::kDivide) return relative_movement(a) + relative_movement(b);
  if (op == Op::kAdd && a.value.low >= 0 && b.value.low >= 0)
    return std::max(relative_movement(a), relative_movement(b));
  return kInfinity;
}

std::optional<Kind> within(const Variation& x, double scale) {
  return movement(x) <= scale ? std::nullopt : std::optional(Kind::kHidden);
}

/// For a function that is singular at 0, and grows there if `is_pole`.
std::optional<Kind> beside_singularity(const Variation& x, bool is_pole, double power = 1) {
  if (relative_movement(x) * std::max(1.0, power / 2) <= kPoleRatio) return {};
  return is_pole || clearance(x.value) > 0 ? Kind::kHidden : Kind::kMild;
}

std::optional<Kind> of_power(const Variation& base, const Variation& power) {
  const bool is_pole = power.value.low < 0;
  if (const auto kind = beside_singularity(base, is_pole, power.value.magnitude())) return kind;
  if (is_flat(power)) return {};
  const double log_base = log(base.value).magnitude();
  if (movement(power) * log_base <= kExponentScale) return {};
  return std::isinf(log_base) ? Kind::kMild : Kind::kHidden;
}

std::optional<Kind> of_kink(bool is_crossed, bool is_oblique) {
  if (!is_crossed) return {};
  return is_oblique ? Kind::kMild : Kind::kBreak;
}

/// Where a condition cuts across the axes, branches that meet make only a kink.
std::optional<Kind> of_choice(const Variation& test, const Variation& yes, const Variation& no) {
  if (is_flat(test) || equal(test.value, 0).is_point()) return {};
  if (!test.is_oblique) return Kind::kBreak;
  return (yes.value - no.value).contains(0) ? Kind::kMild : Kind::kHidden;
}

/// What the operation itself adds, if an operand crosses its scale.
std::optional<Kind> own_roughness(Op op, const Variation& result, const Variation& a, const Variation& b,
                                  const Variation& c) {
  switch (op) {
    case Op::kDivide:
      return beside_singularity(b, true);
    case Op::kSqrt:
    case Op::kLog:
    case Op::kLgamma:
      return beside_singularity(a, false);
    case Op::kLog1p:
      return beside_singularity(apply(Op::kAdd, a, {1}, {}), false);
    case Op::kPow:
      return of_power(a, b);
    case Op::kExp:
    case Op::kExpm1:
      return within(a, kExponentScale + kTailShare * std::max(0.0, -a.value.high));
    case Op::kErfc:
      return within(a, kWaveScale + kGaussianTailShare * clearance(a.value));
    case Op::kAtan:
    case Op::kTanh:
      return within(a, kWaveScale + kTailShare * clearance(a.value));
    case Op::kSin:
    case Op::kCos:
      return within(a, kWaveScale);
    case Op::kAbs:
      return of_kink(a.value.low < 0 && a.value.high > 0, result.is_oblique);
    case Op::kMin:
    case Op::kMax:
      return of_kink(a.value.low < b.value.high && b.value.low < a.value.high, result.is_oblique);
    case Op::kLess:
    case Op::kLessEqual:
    case Op::kEqual:
    case Op::kFloor:
      if (result.value.is_point()) return {};
      return result.is_oblique ? Kind::kHidden : Kind::kBreak;
    case Op::kSelect:
      return of_choice(a, b, c);
    default:
      return {};
  }
}

}  // namespace

bool has_scale(const Expr& node) {
  constexpr Op kWithout[] = {Op::kAdd,    Op::kSubtract, Op::kMultiply, Op::kTimes,
                             Op::kNegate, Op::kSelect,   kSum};
  return !node.operands().empty() && std::ranges::count(kWithout, node.op()) == 0;
}

double Variation::travel() const { return std::min(steepness(slope), value.width()); }

double Variation::overhang() const {
  if (slope.is_empty()) return value.width();
  return std::min({std::max(slope.high, 0.0), std::max(-slope.low, 0.0), value.width()});
}

Variation apply(Op op, const Variation& a, const Variation& b, const Variation& c) {
  const int arity = operand_count(op);
  const Variation &second = arity > 1 ? b : a, &third = arity > 2 ? c : a;
  Variation result{pirp::apply(op, a.value, b.value, c.value)};
  if (result.value.is_point() || result.value.is_empty()) return result;
  if (op == Op::kSelect && equal(a.value, 0).is_point())
    return a.value.is_point() && a.value.low == 0 ? c : b;
  result.is_oblique = a.is_oblique || second.is_oblique || third.is_oblique;
  if (is_flat(a) && is_flat(second) && is_flat(third)) return result;

  const auto slope_from = [&](const Interval& da, const Interval& db, const Interval& dc) {
    return chain_rule(op, result.value, a.value, b.value, da, db, dc);
  };
  result.slope = slope_from(a.slope, second.slope, third.slope);
  result.log_slope = log_slope_of(op, a, second);
  const double travel = result.travel();
  for (int kind = 0; kind < Kind::kKinds; ++kind) {
    // A choice answers for its own condition.
    const double of_a = op == Op::kSelect ? 0 : a.roughness[kind];
    const double of_b = second.roughness[kind], of_c = third.roughness[kind];
    if (of_a + of_b + of_c == 0) continue;
    const double passed_on = steepness(slope_from({-of_a, of_a}, {-of_b, of_b}, {-of_c, of_c}));
    result.roughness[kind] = std::min(passed_on, travel);
  }
  if (const std::optional<Kind> own = own_roughness(op, result, a, second, third))
    result.roughness[*own] = travel;
  return result;
}

}  // namespace pirp::expr

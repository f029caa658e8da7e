// Each node is written as factor * exp(exponent). The exponent takes whatever can leave the range of a
// double. The factor keeps the sign and the zeros, so a term that passes through 0 leaves a sum smooth.
#include "host/expr/logarithm.hpp"

#include <algorithm>
#include <array>
#include <numbers>
#include <unordered_map>

#include "host/expr/cancellation.hpp"
#include "host/expr/saturation.hpp"

namespace pirp::expr {
namespace {

/// exp(-40) is lost in rounding beside 1.
constexpr double kLostExponent = 40;
/// Below this, a function with f(0) = 0 and f'(0) = 1 rounds to its argument.
constexpr double kLost = 1e-17;
/// Further from 1 than this, a number's logarithm has all of its digits.
constexpr double kNearOne = 0.5;
/// Here erfc is 5e-176, far from underflow, and this many terms of its series leave an error of 6e-16.
constexpr double kFarTail = 20;
constexpr int kTailTerms = 6;
/// Equal numbers may differ by this share once they have been through a logarithm and back.
constexpr double kTie = 1e-14;
/// A shift stays finite where every exponent is minus infinity.
constexpr double kLowestShift = -1e300;

struct Scaled {
  Expr factor, exponent = 0;

  [[nodiscard]] bool is_plain() const { return exponent.is(0); }
  [[nodiscard]] Expr value() const { return times(factor, exp(exponent)); }
};

Expr plain_sign(const Expr& x) { return (0 < x) - (x < 0); }

/// A product is taken factor by factor.
Expr log_of_factor(const Expr& factor) {
  const auto is_whole = [](const Expr& e) {
    return std::ranges::none_of(std::array{Op::kMultiply, Op::kDivide, Op::kSqrt, Op::kNegate, Op::kAbs},
                                [&](Op op) { return e.is(op); });
  };
  std::unordered_map<std::uint64_t, Expr> logs;
  for (const Expr& e : in_order({&factor, 1}, is_whole)) {
    const auto of = [&](int i) { return logs.at(e[i].hash()); };
    logs[e.hash()] = is_whole(e)           ? log(abs(e))
                     : e.is(Op::kMultiply) ? of(0) + of(1)
                     : e.is(Op::kDivide)   ? of(0) - of(1)
                     : e.is(Op::kSqrt)     ? of(0) / 2
                                           : of(0);
  }
  return logs.at(factor.hash());
}

Expr logarithm(const Scaled& x) { return x.exponent + log_of_factor(x.factor); }

Scaled choice(const Expr& test, const Scaled& yes, const Scaled& no) {
  return {select(test, yes.factor, no.factor), select(test, yes.exponent, no.exponent)};
}

/// The factors of two numbers over one exponent.
struct Aligned {
  Expr a, b, exponent;
};

/// The larger exponent serves, unless its factor is 0.
Aligned aligned(const Scaled& a, const Scaled& b) {
  if (a.exponent.same(b.exponent)) return {a.factor, b.factor, a.exponent};
  const Expr larger = max(select(equal(a.factor, 0), b.exponent, a.exponent),
                          select(equal(b.factor, 0), a.exponent, b.exponent));
  const Expr shift = max(larger, kLowestShift);
  return {times(a.factor, exp(a.exponent - shift)), times(b.factor, exp(b.exponent - shift)), shift};
}

/// Not negative where a <= b, and 0 for a tie. A clamp that a chance rounds to must still pass its slope.
Expr lead_of(const Scaled& b, const Scaled& a) {
  const Aligned both = aligned(a, b);
  const Expr lead = both.b - both.a;
  return select(abs(lead) < kTie * abs(both.a), 0, lead);
}

Scaled sum(const Scaled& a, const Scaled& b) {
  if (a.factor.value() * b.factor.value() > 0) {
    // With choices in place of max and abs, the slope at a tie needs no convention.
    const Expr x = logarithm(a), y = logarithm(b), high = select(x < y, y, x), low = select(x < y, x, y);
    return {plain_sign(a.factor), high + log1p(exp(low - max(high, kLowestShift)))};
  }
  const Aligned terms = aligned(a, b);
  return {terms.a + terms.b, terms.exponent};
}

Scaled power(const Scaled& base, const Expr& degree) {
  const Expr log_base = base.exponent + log(abs(select(equal(base.factor, 0), 1, base.factor)));
  return {pow(plain_sign(base.factor), degree), times(degree, log_base)};
}

/// In the far tail, by the asymptotic series (Abramowitz and Stegun, 7.1.23).
Expr log_erfc(const Expr& z) {
  const Expr far = max(z, kFarTail), step = 0.5 / square(far);
  Expr series = 1;
  for (int k = kTailTerms; k > 0; --k) series = 1 - (2 * k - 1) * step * series;
  return select(z < kFarTail, log(erfc(min(z, kFarTail))),
                log(std::numbers::inv_sqrtpi * series / far) - square(far));
}

/// For a function with f(0) = 0 and f'(0) = 1, which is `elsewhere` unless u is tiny.
Scaled through_origin(const Scaled& u, const Scaled& elsewhere) {
  return u.is_plain() ? elsewhere : choice(abs(u.value()) < kLost, u, elsewhere);
}

Scaled scaled_expm1(const Scaled& u) {
  const Expr x = u.value();
  return through_origin(u,
                        choice(x < kLostExponent, {expm1(clamp(x, -kLostExponent, kLostExponent))}, {1, x}));
}

/// `whole` is 1 + u.
Scaled scaled_log1p(const Scaled& u, const Scaled& whole) {
  const Expr x = u.value();
  return through_origin(u,
                        {select(abs(x) < kNearOne, log1p(clamp(x, -kNearOne, kNearOne)), logarithm(whole))});
}

/// u, if e is 1 + u.
std::optional<Expr> excess_over_one(const Expr& e) {
  if (e.is(Op::kSubtract) && e[0].is(1)) return -e[1];
  if (e.is(Op::kAdd) && (e[0].is(1) || e[1].is(1))) return e[e[0].is(1) ? 1 : 0];
  return {};
}

/// An equal expression, if e is 1 less a chance whose complement is known.
std::optional<Expr> as_complement(const Expr& e) {
  const std::optional<Expr> u = excess_over_one(e);
  if (!u || !u->is(Op::kNegate)) return {};
  const Expr& p = (*u)[0];
  if (p.is(Op::kSelect)) return select(p[0], 1 - p[1], 1 - p[2]);
  const Expr rest = complement(p);
  return rest.same(1 - p) ? std::nullopt : std::optional(rest);
}

class Scaler {
 public:
  Scaled of(const Expr& e) {
    if (e.operands().empty() || e.is(kElement) || e.is(kSum)) return {e};
    if (const auto found = known_.find(e.hash()); found != known_.end()) return found->second;
    return known_.emplace(e.hash(), without_cancellation(e)).first->second;
  }

 private:
  Scaled without_cancellation(const Expr& e) {
    const std::optional<Telescoped> other = telescoped(e);
    if (!other) {
      const std::optional<Expr> rest = as_complement(e);
      return rest ? of(*rest) : of_operation(e);
    }
    Scaled total = of(other->terms[0]);
    for (const Expr& term : std::span(other->terms).subspan(1)) total = sum(total, of(term));
    return other->is_better.is(1) ? total : choice(other->is_better, total, of_operation(e));
  }

  Scaled of_operation(const Expr& e) {
    const Scaled a = of(e[0]), b = e.operands().size() > 1 ? of(e[1]) : a;
    switch (e.op()) {
      case Op::kExp:
        return {1, a.value()};
      case Op::kExpm1:
        return scaled_expm1(a);
      case Op::kErfc:
        return {1, log_erfc(a.value())};
      case Op::kPow:
        return power(a, b.value());
      case Op::kSelect:
        return choice(a.factor, b, of(e[2]));
      default:
        return a.is_plain() && b.is_plain() ? Scaled{{e.op(), a.factor, b.factor}} : carried(e, a, b);
    }
  }

  /// An operation that makes no exponent of its own, on operands that have one.
  Scaled carried(const Expr& e, const Scaled& a, const Scaled& b) {
    switch (e.op()) {
      case Op::kNegate:
      case Op::kAbs:
        return {{e.op(), a.factor}, a.exponent};
      case Op::kSqrt:
        return {sqrt(a.factor), a.exponent / 2};
      case Op::kMultiply:
        return {a.factor * b.factor, a.exponent + b.exponent};
      case Op::kTimes:
        return {times(a.factor * (-kInfinity < a.exponent), b.factor), a.exponent + b.exponent};
      case Op::kDivide:
        return {a.factor / b.factor, a.exponent - b.exponent};
      case Op::kAdd:
        return sum(a, b);
      case Op::kSubtract:
        return sum(a, {-b.factor, b.exponent});
      case Op::kMin:
        return choice(0 <= lead_of(b, a), a, b);
      case Op::kMax:
        return choice(lead_of(b, a) <= 0, a, b);
      case Op::kLess:
      case Op::kLessEqual:
      case Op::kEqual:
        return {{e.op(), 0, lead_of(b, a)}};
      case Op::kLog: {
        const std::optional<Expr> u = excess_over_one(e[0]);
        return u ? scaled_log1p(of(*u), a) : Scaled{logarithm(a)};
      }
      case Op::kLog1p:
        return scaled_log1p(a, of(1 + e[0]));
      case Op::kSin:
      case Op::kAtan:
      case Op::kTanh:
        return through_origin(a, {{e.op(), a.value()}});
      default:
        return {{e.op(), a.value()}};
    }
  }

  std::unordered_map<std::uint64_t, Scaled> known_;
};

}  // namespace

Expr log_magnitude(const Expr& e) { return logarithm(Scaler().of(e)); }

Expr sign(const Expr& e) { return plain_sign(Scaler().of(e).factor); }

}  // namespace pirp::expr

// The derivative of each operation, for any scalar. On expressions it is symbolic differentiation, on doubles
// it is the forward mode, and on intervals it encloses every difference quotient.
#pragma once

#include <numbers>

#include "common/bytecode.hpp"
#include "host/numerics/interval.hpp"

namespace pirp::expr {

/// The slope of log Gamma: by its recurrence up to x + 10, and then the asymptotic series (Abramowitz and
/// Stegun, 6.3.18). It is built from other operations, so that it can be differentiated again.
template <class Scalar>
Scalar digamma(const Scalar& x) {
  using std::log;
  constexpr int kShift = 10;
  Scalar passed = 0, series = 0;
  for (int k = 0; k < kShift; ++k) passed = passed + 1 / (x + k);
  const Scalar far = x + kShift, inverse_square = 1 / (far * far);
  for (const double term : {-691. / 32760, 1. / 132, -1. / 240, 1. / 252, -1. / 120, 1. / 12}) {
    series = (series + term) * inverse_square;
  }
  return log(far) - 0.5 / far - series - passed;
}

/// 1 - tanh^2, which keeps its digits in the tails.
template <class Scalar>
Scalar tanh_slope(const Scalar& x) {
  using std::exp;
  const Scalar sech = 2 / (exp(x) + exp(-x));
  return sech * sech;
}

/// The slope of a step function that takes these values, as its argument moves at this rate. At a point it is
/// flat. Over an interval that holds a jump, no slope can be ruled out.
template <class Scalar>
Scalar step_slope([[maybe_unused]] const Scalar& values, [[maybe_unused]] const Scalar& rate) {
  if constexpr (std::is_same_v<Scalar, numerics::Interval>) {
    if (!values.is_point()) return times(rate, numerics::Interval::whole_line());
  }
  return 0;
}

/// The slope of result = op(a, b, c), from the slopes da, db and dc of the operands.
template <class Scalar>
Scalar chain_rule(Op op, const Scalar& result, const Scalar& a, const Scalar& b, const Scalar& da,
                  const Scalar& db, const Scalar& dc) {
  using on_doubles::equal, on_doubles::select, on_doubles::times;
  using std::cos, std::exp, std::log, std::pow, std::sin;
  switch (op) {  // clang-format off
    case Op::kAdd: return da + db;
    case Op::kSubtract: return da - db;
    case Op::kMultiply: return da * b + a * db;
    case Op::kTimes: return times(da, b) + times(a, db);
    case Op::kDivide: return (da - result * db) / b;
    case Op::kMin: return select(a <= b, da, db);
    case Op::kMax: return select(b <= a, da, db);
    case Op::kLess:
    case Op::kLessEqual:
    case Op::kEqual: return step_slope<Scalar>(result, da - db);
    case Op::kFloor: return step_slope(result, da);
    case Op::kSelect: return select(a, db, dc) + step_slope<Scalar>(equal(a, 0), da);
    case Op::kNegate: return -da;
    case Op::kAbs: return select(a < 0, -da, da);
    case Op::kSqrt: return times(da, 0.5 / result);
    case Op::kExp: return times(result, da);
    case Op::kLog: return da / a;
    case Op::kLog1p: return da / (1 + a);
    case Op::kExpm1: return da * (result + 1);
    case Op::kPow: return times(da, b * pow(a, b - 1)) + times(db * result, log(a));
    case Op::kLgamma: return da * digamma(a);
    case Op::kErfc: return da * (-2 * std::numbers::inv_sqrtpi) * exp(-(a * a));
    case Op::kSin: return da * cos(a);
    case Op::kCos: return -da * sin(a);
    case Op::kAtan: return da / (1 + a * a);
    case Op::kTanh: return da * tanh_slope(a);
  }  // clang-format on
  __builtin_unreachable();
}

}  // namespace pirp::expr

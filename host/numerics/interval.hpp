// Interval arithmetic (Moore, Interval Analysis, 1966) for the operations of the bytecode.
//
// The result of an operation holds every value that the same operation on doubles gives for operands within
// the intervals. Rounding to nearest is monotone, so sums and products need no widening for that, and an
// exact end, such as the 1 of [0, 1], stays exact.
#pragma once

#include "common/portable.hpp"

namespace pirp::numerics {

struct Interval {
  double low = 0, high = 0;  ///< Either may be infinite. With low > high, every value is NaN.
  bool may_be_nan = false;   ///< The ends hold the other values.

  Interval() = default;
  Interval(double point);
  Interval(double low, double high, bool may_be_nan = false) : low(low), high(high), may_be_nan(may_be_nan) {}
  static Interval whole_line() { return {-kInfinity, kInfinity}; }

  [[nodiscard]] bool is_empty() const { return low > high; }
  [[nodiscard]] bool is_point() const { return low == high && !may_be_nan; }
  [[nodiscard]] bool contains(double x) const { return x != x ? may_be_nan : low <= x && x <= high; }
  [[nodiscard]] double width() const { return low < high ? high - low : 0; }
  /// The greatest absolute value.
  [[nodiscard]] double magnitude() const { return is_empty() ? 0 : std::fmax(-low, high); }
};

Interval hull(const Interval& a, const Interval& b);

Interval operator+(const Interval& a, const Interval& b);
Interval operator-(const Interval& a, const Interval& b);
Interval operator-(const Interval& a);
/// One object on both sides is one number, whose square is not negative.
Interval operator*(const Interval& a, const Interval& b);
Interval operator/(const Interval& a, const Interval& b);
Interval times(const Interval& a, const Interval& b);

// A comparison is [1, 1] where it surely holds, [0, 0] where it surely fails, and otherwise [0, 1].
Interval operator<(const Interval& a, const Interval& b);
Interval operator<=(const Interval& a, const Interval& b);
Interval equal(const Interval& a, const Interval& b);
Interval select(const Interval& test, const Interval& yes, const Interval& no);

Interval min(const Interval& a, const Interval& b);
Interval max(const Interval& a, const Interval& b);
Interval abs(const Interval& a);
Interval floor(const Interval& a);
Interval sqrt(const Interval& a);
Interval exp(const Interval& a);
Interval expm1(const Interval& a);
Interval log(const Interval& a);
Interval log1p(const Interval& a);
Interval pow(const Interval& base, const Interval& power);
Interval lgamma(const Interval& a);
Interval erfc(const Interval& a);
Interval sin(const Interval& a);
Interval cos(const Interval& a);
Interval atan(const Interval& a);
Interval tanh(const Interval& a);

}  // namespace pirp::numerics

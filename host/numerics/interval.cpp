#include "host/numerics/interval.hpp"

#include <algorithm>
#include <limits>
#include <numbers>

namespace pirp::numerics {
namespace {

using std::numbers::pi;

/// The C library's functions are right to a few units in the last place, and need not be monotone within
/// them.
constexpr double kLibraryError = 16 * kEpsilon;

const Interval& only_nan() {
  static const Interval kOnlyNan(NAN);
  return kOnlyNan;
}

/// The least interval that holds these values.
Interval spanning(std::initializer_list<double> values, bool may_be_nan) {
  Interval all{kInfinity, -kInfinity, may_be_nan};
  for (const double value : values) all = hull(all, value);
  return all;
}

Interval widened(const Interval& a) {
  if (a.is_empty()) return a;
  const auto margin = [](double end) {
    return std::isinf(end) ? 0 : kLibraryError * std::abs(end) + std::numeric_limits<double>::denorm_min();
  };
  return {a.low - margin(a.low), a.high + margin(a.high), a.may_be_nan};
}

Interval within(const Interval& a, double least, double most) {
  return {std::max(a.low, least), std::min(a.high, most), a.may_be_nan};
}

/// The part of `a` from `least` on, where a function is defined that gives NaN below it.
Interval defined_from(const Interval& a, double least) {
  if (a.high < least) return only_nan();
  return {std::max(a.low, least), a.high, a.may_be_nan || a.low < least};
}

Interval monotone(const Interval& a, double (*function)(double)) {
  if (a.is_empty()) return a;
  const Interval ends = spanning({function(a.low), function(a.high)}, a.may_be_nan);
  return a.low == a.high ? ends : widened(ends);
}

bool is_unbounded(const Interval& a) { return a.magnitude() == kInfinity; }

Interval truth(bool may_hold, bool may_fail) { return {may_fail ? 0.0 : 1.0, may_hold ? 1.0 : 0.0}; }

/// Over [a.low, a.high], of a wave of period 2 pi between -1 and 1, which has a crest at `crest`.
Interval wave(const Interval& a, double (*function)(double), double crest) {
  if (a.is_empty()) return a;
  if (is_unbounded(a)) return {-1, 1, true};
  Interval values = monotone(a, function);
  if (a.low == a.high) return values;
  // Counting periods rounds in proportion to the argument.
  const double slack = 8 * kEpsilon * (a.magnitude() + 1);
  const auto passes = [&](double phase) {
    return std::floor((a.high + slack - phase) / (2 * pi)) >= std::ceil((a.low - slack - phase) / (2 * pi));
  };
  if (passes(crest)) values.high = 1;
  if (passes(crest + pi)) values.low = -1;
  return within(values, -1, 1);
}

/// x^y is monotone in each of x >= 0 and y, so its extremes are at the corners.
Interval power_of_magnitude(const Interval& base, const Interval& power) {
  const double low = std::abs(base.low), high = std::abs(base.high);
  const Interval corners = spanning({std::pow(low, power.low), std::pow(low, power.high),
                                     std::pow(high, power.low), std::pow(high, power.high)},
                                    false);
  return within(widened(corners), 0, kInfinity);
}

}  // namespace

Interval::Interval(double point) : low(point), high(point) {
  if (std::isnan(point)) *this = {kInfinity, -kInfinity, true};
}

Interval hull(const Interval& a, const Interval& b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high), a.may_be_nan || b.may_be_nan};
}

Interval operator+(const Interval& a, const Interval& b) {
  if (a.is_empty() || b.is_empty()) return only_nan();
  const bool may_be_nan = a.may_be_nan || b.may_be_nan;
  if (!is_unbounded(a) && !is_unbounded(b)) return {a.low + b.low, a.high + b.high, may_be_nan};
  return spanning({a.low + b.low, a.low + b.high, a.high + b.low, a.high + b.high}, may_be_nan);
}

Interval operator-(const Interval& a) { return {-a.high, -a.low, a.may_be_nan}; }
Interval operator-(const Interval& a, const Interval& b) { return a + -b; }

Interval operator*(const Interval& a, const Interval& b) {
  if (a.is_empty() || b.is_empty()) return only_nan();
  if (&a == &b) {
    const Interval size = abs(a);
    return {size.low * size.low, size.high * size.high, a.may_be_nan};
  }
  const bool zero_times_infinity = (a.contains(0) && is_unbounded(b)) || (b.contains(0) && is_unbounded(a));
  const Interval corners = spanning({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high},
                                    a.may_be_nan || b.may_be_nan || zero_times_infinity);
  return zero_times_infinity ? hull(corners, 0) : corners;
}

Interval operator/(const Interval& a, const Interval& b) {
  if (a.is_empty() || b.is_empty()) return only_nan();
  const bool indeterminate = (a.contains(0) && b.contains(0)) || (is_unbounded(a) && is_unbounded(b));
  const bool may_be_nan = a.may_be_nan || b.may_be_nan || indeterminate;
  if (b.low < 0 && 0 < b.high) {
    return a.magnitude() == 0 ? Interval{0, 0, true} : Interval{-kInfinity, kInfinity, may_be_nan};
  }
  // An end of 0 is the limit from within the interval, whichever sign the 0 bears.
  const double low = b.low == 0 ? 0.0 : b.low, high = b.high == 0 ? -0.0 : b.high;
  const Interval corners = spanning({a.low / low, a.low / high, a.high / low, a.high / high}, may_be_nan);
  return a.contains(0) || is_unbounded(b) ? hull(corners, 0) : corners;
}

Interval times(const Interval& a, const Interval& b) {
  if (a.is_point() && a.low == 0) return 0;
  return a.contains(0) ? hull(a * b, 0) : a * b;
}

Interval operator<(const Interval& a, const Interval& b) {
  return truth(a.low < b.high, a.high >= b.low || a.may_be_nan || b.may_be_nan);
}

Interval operator<=(const Interval& a, const Interval& b) {
  const bool may_hold = !a.is_empty() && !b.is_empty() && a.low <= b.high;
  return truth(may_hold, a.high > b.low || a.may_be_nan || b.may_be_nan);
}

Interval equal(const Interval& a, const Interval& b) {
  const bool overlap = std::max(a.low, b.low) <= std::min(a.high, b.high);
  return truth(overlap, !(overlap && a.is_point() && b.is_point()));
}

Interval select(const Interval& test, const Interval& yes, const Interval& no) {
  if (!test.contains(0)) return yes;
  return test.is_point() ? no : hull(yes, no);
}

Interval min(const Interval& a, const Interval& b) {
  if (a.is_empty() || b.is_empty()) return only_nan();
  return {std::min(a.low, b.low), std::min(a.high, b.high), a.may_be_nan || b.may_be_nan};
}

Interval max(const Interval& a, const Interval& b) { return -min(-a, -b); }

Interval abs(const Interval& a) {
  if (a.is_empty()) return a;
  return {std::max({0.0, a.low, -a.high}), a.magnitude(), a.may_be_nan};
}

Interval floor(const Interval& a) { return {std::floor(a.low), std::floor(a.high), a.may_be_nan}; }

Interval sqrt(const Interval& a) {
  const Interval x = defined_from(a, 0);
  return x.is_empty() ? x : Interval{std::sqrt(x.low), std::sqrt(x.high), x.may_be_nan};
}

Interval exp(const Interval& a) { return within(monotone(a, std::exp), 0, kInfinity); }
Interval expm1(const Interval& a) { return within(monotone(a, std::expm1), -1, kInfinity); }
Interval log(const Interval& a) { return monotone(defined_from(a, 0), std::log); }
Interval log1p(const Interval& a) { return monotone(defined_from(a, -1), std::log1p); }
Interval erfc(const Interval& a) { return within(monotone(a, std::erfc), 0, 2); }
Interval atan(const Interval& a) { return monotone(a, std::atan); }
Interval tanh(const Interval& a) { return within(monotone(a, std::tanh), -1, 1); }
Interval sin(const Interval& a) { return wave(a, std::sin, pi / 2); }
Interval cos(const Interval& a) { return wave(a, std::cos, 0); }

Interval pow(const Interval& base, const Interval& power) {
  if (base.is_point() && power.is_point()) return std::pow(base.low, power.low);
  Interval values{kInfinity, -kInfinity, base.may_be_nan || power.may_be_nan};
  // Even with a NaN for the other, x^0 and 1^y are 1.
  if (power.contains(0) || base.contains(1)) values = hull(values, 1);
  if (base.is_empty() || power.is_empty()) return values;
  if (base.high >= 0) values = hull(values, power_of_magnitude(within(base, 0, kInfinity), power));
  if (base.low >= 0) return values;

  // A negative base needs a whole power, whose parity gives the sign.
  const Interval sizes = power_of_magnitude(within(base, -kInfinity, 0), power);
  if (power.low == power.high && power.low == std::floor(power.low)) {
    return hull(values, std::abs(std::fmod(power.low, 2)) == 1 ? -sizes : sizes);
  }
  values.may_be_nan = true;
  const bool has_whole_power = std::ceil(power.low) <= power.high;
  return has_whole_power || base.low == -kInfinity ? hull(values, hull(sizes, -sizes)) : values;
}

Interval lgamma(const Interval& a) {
  // Where Gamma is least on the positive line, and a little under its logarithm there.
  constexpr double kLowestPlace = 1.4616321449683623, kLowestValue = -0.12148629053585;
  if (a.low < 0 && a.low < a.high) return {-kInfinity, kInfinity, a.may_be_nan};
  Interval values = monotone(a, std::lgamma);
  if (a.contains(kLowestPlace)) values.low = kLowestValue;
  return values;
}

}  // namespace pirp::numerics

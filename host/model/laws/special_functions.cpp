// The series are those of Abramowitz and Stegun. An incomplete gamma or beta function is its integrand at x,
// times an integral over [0, inf) of a function that falls from 1 no faster than a bell curve. A continued
// fraction would need more terms as the shapes grow, but one quadrature serves for all of these.
#include "host/model/laws/special_functions.hpp"

#include <numbers>

#include "host/numerics/gauss_legendre.hpp"

namespace pirp::model {
namespace {

using std::numbers::pi;

/// Beyond this radius, the second derivative of a quotient by x has lost under four digits. Within it, so
/// many terms reach rounding.
constexpr double kQuotientRadius = 0.05;
constexpr int kQuotientTerms = 13;
/// From here on, five terms of Stirling's series reach rounding.
constexpr double kLargeGammaArgument = 15;
/// Up to here erfc does not underflow, and from here on so many terms of its asymptotic series suffice.
constexpr double kLargeErfcArgument = 12;
constexpr int kErfcTerms = 11;
/// Here the least term of a Bessel function's asymptotic series is 1e-15. The counts give 1e-14 on each side.
constexpr double kLargeBesselArgument = 17;
constexpr int kBesselPowerTerms = 30, kBesselAsymptoticTerms = 22;

/// A power series that starts with 1, from the ratio of coefficient k to the one before.
Expr series_by_ratio(int terms, const std::function<double(double)>& ratio, const Expr& x) {
  std::vector<double> coefficients = {1};
  for (int k = 1; k < terms; ++k) coefficients.push_back(coefficients.back() * ratio(k));
  return power_series(coefficients, x);
}

/// log Gamma(a) less Stirling's formula, for a large a (6.1.41).
Expr stirling_series(const Expr& a) {
  constexpr double kCoefficients[] = {1. / 12, -1. / 360, 1. / 1260, -1. / 1680, 1. / 1188};
  return power_series(kCoefficients, 1 / square(a)) / a;
}

/// log (x^a exp(-x) / Gamma(a)), with the terms that grow with a cancelled.
Expr log_gamma_kernel(const Expr& a, const Expr& x) {
  const Expr ratio = x / a;
  return select(is_within(a, kLargeGammaArgument), a * log(x) - x - lgamma(a),
                a * (log(ratio) - (ratio - 1)) + log(a / (2 * pi)) / 2 - stirling_series(a));
}

/// I_order(x) / (x / 2)^order (9.6.10).
Expr bessel_power_series(int order, const Expr& x) {
  return series_by_ratio(
      kBesselPowerTerms, [=](double k) { return 1 / (4 * k * (k + order)); }, square(x));
}

/// I_order(x) exp(-x) sqrt(2 pi x) (9.7.1).
Expr bessel_asymptotic_series(int order, const Expr& x) {
  const auto ratio = [=](double k) { return ((2 * k - 1) * (2 * k - 1) - 4 * order * order) / (8 * k); };
  return series_by_ratio(kBesselAsymptoticTerms, ratio, 1 / x);
}

/// The integral over [0, inf) of exp(exponent), which falls at about this rate. It is the trapezoid rule
/// after t = exp(u - exp(-u)) / rate (Takahasi and Mori 1974).
Expr integral_of_decay(const std::function<Expr(const Expr&)>& exponent, const Expr& rate) {
  // The step gives 3e-13 on a bell curve, the hardest case. The nodes lie from 1e-15 to 100 scales away.
  constexpr double kStep = 1.0 / 7;
  constexpr int kFirstNode = -24, kLastNode = 32;
  const Expr scale = 1 / rate;
  std::vector<Expr> terms;
  for (int k = kFirstNode; k <= kLastNode; ++k) {
    const double bend = std::exp(-k * kStep), place = std::exp(k * kStep - bend);
    terms.push_back(kStep * place * (1 + bend) * exp(exponent(place * scale)));
  }
  return scale * reduce(Op::kAdd, terms);
}

/// I_x(a, b) for x up to (a + 1) / (a + b + 2). One step of the recurrence in a keeps the integrand from
/// being flat where a is small.
Expr lower_beta(const Expr& a, const Expr& b, const Expr& x, const Expr& rest) {
  const Expr odds = x / rest, total = a + b;
  const Expr integral =
      integral_of_decay([&](const Expr& t) { return (b - 1) * log1p(-odds * expm1(-t)) - (a + 1) * t; },
                        a + 1 - (b - 1) * odds + sqrt(b * odds * (1 + odds)));
  const Expr log_kernel =
      log_gamma_kernel(a, total * x) + log_gamma_kernel(b, total * rest) - log_gamma_kernel(total, total);
  return select(0 < x, exp(log_kernel) * (1 + total * odds * integral) / a, 0);
}

}  // namespace

Expr power_series(std::span<const double> coefficients, const Expr& x) {
  Expr total = 0;
  for (auto c = coefficients.rbegin(); c != coefficients.rend(); ++c) total = total * x + *c;
  return total;
}

Expr log1p_ratio(const Expr& x) {
  const Expr series = series_by_ratio(
      kQuotientTerms, [](double k) { return -k / (k + 1); }, x);
  return select(is_within(x, kQuotientRadius), series, log1p(x) / x);
}

Expr expm1_ratio(const Expr& x) {
  const Expr series = series_by_ratio(
      kQuotientTerms, [](double k) { return 1 / (k + 1); }, x);
  return select(is_within(x, kQuotientRadius), series, expm1(x) / x);
}

Expr log_rising(const Expr& a, const Expr& k) {
  return select(
      is_within(a, kLargeGammaArgument), lgamma(a + k) - lgamma(a),
      (a - 0.5) * log1p(k / a) + k * (log(a + k) - 1) + stirling_series(a + k) - stirling_series(a));
}

/// The logarithm's slope is -gamma + zeta(2) x - zeta(3) x^2 + ... (6.3.14).
std::vector<double> gamma_series(int count) {
  std::vector<double> coefficients = {1}, slope = {-std::numbers::egamma};
  for (int n = 1; n < count; ++n) {
    double total = 0;
    for (int k = 0; k < n; ++k) total += slope[k] * coefficients[n - 1 - k];
    coefficients.push_back(total / n);
    slope.push_back((n % 2 == 1 ? 1 : -1) * std::riemann_zeta(n + 1.0));
  }
  return coefficients;
}

Expr scaled_erfc(const Expr& x) {
  const Expr series = series_by_ratio(
      kErfcTerms, [](double k) { return 0.5 - k; }, 1 / square(x));
  return select(is_within(x, kLargeErfcArgument), exp(square(x)) * erfc(x),
                std::numbers::inv_sqrtpi * series / x);
}

Expr scaled_bessel_i0(const Expr& x) {
  return select(is_within(x, kLargeBesselArgument), exp(-x) * bessel_power_series(0, x),
                bessel_asymptotic_series(0, x) / sqrt(2 * pi * x));
}

Expr bessel_ratio(const Expr& x) {
  return select(is_within(x, kLargeBesselArgument),
                x / 2 * bessel_power_series(1, x) / bessel_power_series(0, x),
                bessel_asymptotic_series(1, x) / bessel_asymptotic_series(0, x));
}

Tails incomplete_gamma(const Expr& a, const Expr& x) {
  const Expr is_left = x < a + 1;
  const auto exponent = [&](const Expr& t) {
    return select(is_left, -(a + 1) * t - x * expm1(-t), (a - 1) * log1p(t) - x * t);
  };
  const Expr integral =
      integral_of_decay(exponent, select(is_left, a + 1 - x + sqrt(x), x + 1 - a + sqrt(a)));
  const Expr outer = exp(log_gamma_kernel(a, x)) * select(is_left, (1 + x * integral) / a, integral);
  return Tails::from_outer(is_left, select((0 < x) * (x < kInfinity), min(outer, 1), 0));
}

Tails incomplete_beta(const Expr& a, const Expr& b, const Expr& x, const Expr& rest) {
  const Expr is_left = x * (b + 1) < rest * (a + 1);
  const auto either = [&](const Expr& left, const Expr& right) { return select(is_left, left, right); };
  const Expr outer = lower_beta(either(a, b), either(b, a), either(x, rest), either(rest, x));
  return Tails::from_outer(is_left, min(outer, 1));
}

Expr integral_of_tail(const std::function<Expr(const Expr&)>& function, const Expr& from, const Expr& to) {
  const auto& rule = numerics::GaussLegendre::of(numerics::GaussLegendre::kMostNodes);
  const Expr half = (to - from) / 2;
  std::vector<Expr> terms;
  for (std::size_t k = 0; k < rule.nodes.size(); ++k)
    terms.push_back(rule.weights[k] * function(from + half * (1 + rule.nodes[k])));
  return half * reduce(Op::kAdd, terms);
}

}  // namespace pirp::model

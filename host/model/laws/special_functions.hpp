// Special functions as formulas in the bytecode's operations, so that they can be differentiated, and run on
// any back end. Each is good to about 1e-11 of its value.
#pragma once

#include <functional>

#include "host/model/laws/law.hpp"

namespace pirp::model {

/// c[0] + c[1] x + c[2] x^2 + ...
Expr power_series(std::span<const double> coefficients, const Expr& x);

/// Whether |x| < radius, for a formula that changes its method there. find_breaks() places nothing at it.
inline Expr is_within(const Expr& x, double radius) { return square(x) < radius * radius; }

/// log1p(x) / x and expm1(x) / x, whose derivatives too keep their digits through 0.
Expr log1p_ratio(const Expr& x);
Expr expm1_ratio(const Expr& x);

/// log Gamma(a + k) - log Gamma(a), however large a is.
Expr log_rising(const Expr& a, const Expr& k);

/// The first coefficients of Gamma(1 + x) as a power series.
std::vector<double> gamma_series(int count);

/// exp(x^2) erfc(x), for x >= 0.
Expr scaled_erfc(const Expr& x);

/// exp(-x) I_0(x) and I_1(x) / I_0(x), for x >= 0.
Expr scaled_bessel_i0(const Expr& x);
Expr bessel_ratio(const Expr& x);

/// The regularised incomplete gamma functions P(a, x) and Q(a, x), for any x.
Tails incomplete_gamma(const Expr& a, const Expr& x);

/// The regularised incomplete beta function I_x(a, b) and its complement, for any x. `rest` is 1 - x.
Tails incomplete_beta(const Expr& a, const Expr& b, const Expr& x, const Expr& rest);

/// The mass of a tail is within a stretch over which a bell-shaped log density falls by this.
inline constexpr double kTailFall = 36;

/// The integral of a smooth function that falls by about kTailFall in its logarithm, or less.
Expr integral_of_tail(const std::function<Expr(const Expr&)>& function, const Expr& from, const Expr& to);

}  // namespace pirp::model

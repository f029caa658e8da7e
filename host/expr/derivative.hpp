// Symbolic differentiation.
#pragma once

#include "host/expr/expr.hpp"

namespace pirp::expr {

/// Whether the last operation is a comparison, a rounding or the choice of an element.
bool is_step(const Expr& node);

/// Steps count as flat. The variable may also be an element of an input, or a sum, which is then taken to be
/// independent of every other such.
Expr derivative(const Expr& expr, const Expr& variable);

/// With respect to each of many parts at once, in one backward pass. The formula has no sum outside of them.
std::vector<Expr> derivatives(const Expr& expr, std::span<const Expr> parts);

/// The second derivative of log Gamma.
Expr trigamma(const Expr& x);

}  // namespace pirp::expr

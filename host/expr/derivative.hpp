// Symbolic differentiation.
#pragma once

#include "host/expr/expr.hpp"

namespace pirp::expr {

/// Whether the last operation is a comparison, a rounding or the choice of an element.
bool is_step(const Expr& node);

/// Steps count as flat. The variable may also be an element of an input, or a sum, which is then taken to be
/// independent of every other such.
Expr derivative(const Expr& expr, const Expr& variable);

/// The second derivative of log Gamma.
Expr trigamma(const Expr& x);

}  // namespace pirp::expr

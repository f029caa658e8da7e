// Symbolic differentiation.
#pragma once

#include "host/expr/expr.hpp"

namespace pirp::expr {

/// Whether the last operation is a comparison or a rounding.
bool is_step(const Expr& node);

/// Steps count as flat.
Expr derivative(const Expr& expr, const Expr& variable);

/// The second derivative of log Gamma.
Expr trigamma(const Expr& x);

}  // namespace pirp::expr

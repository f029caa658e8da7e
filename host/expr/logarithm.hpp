// Logarithms of expressions whose values are beyond the range of a double.
#pragma once

#include "host/expr/expr.hpp"

namespace pirp::expr {

/// log |e|, wherever e is defined. It stays finite, and keeps the digits of e, where an exponential, a power
/// or a Gaussian tail within e would underflow or overflow. So does its derivative, and so does the branch
/// that each of its own choices passes over. A sum with none of those in it is left as it is written.
Expr log_magnitude(const Expr& e);

/// -1, 0 or 1. It is 0 only where e is, and not where e underflows.
Expr sign(const Expr& e);

}  // namespace pirp::expr

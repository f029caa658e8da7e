// The places where a formula does something, read from its graph.
#pragma once

#include "host/expr/expr.hpp"

namespace pirp::expr {

/// The zeros of the parts of `expr` that are linear in `variable` or its logarithm. Peaks tend to lie there.
std::vector<Expr> find_landmarks(const Expr& expr, const Expr& variable);

/// Where `expr` has a jump or a kink as a function of `variable`. NaN stands for one that cannot be placed.
std::vector<Expr> find_breaks(const Expr& expr, const Expr& variable);

}  // namespace pirp::expr

#pragma once

#include "host/expr/expr.hpp"
#include "host/numerics/interval.hpp"

namespace pirp::expr {

/// An equal expression with tighter enclosures. Interval arithmetic takes the two uses of a in a / (k + a)
/// for independent, and so never sees that such a curve saturates. Where a is not negative within `bounds`,
/// which holds the range of each variable, this writes 1 / (1 + k / a).
Expr with_single_uses(const Expr& expr, std::span<const numerics::Interval> bounds);

}  // namespace pirp::expr

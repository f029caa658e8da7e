// Quotients of the form rest * a / (a + other), which saturate. As they are written, they lose their digits
// there.
#pragma once

#include "host/expr/expr.hpp"
#include "host/numerics/interval.hpp"

namespace pirp::expr {

struct Saturation {
  Expr rest, shared, other;
};
std::optional<Saturation> as_saturation(const Expr& node);

/// u, if p is written as inv_logit(u), or as exp(u) / (1 + exp(u)).
std::optional<Expr> log_odds_of(const Expr& p);

/// 1 - p, without the cancellation where p has a form that is known to approach 1.
Expr complement(const Expr& p);

/// An equal expression with tighter enclosures. Interval arithmetic takes the two uses of a in a / (k + a)
/// for independent, and so never sees that such a curve saturates. Where a is not negative within `bounds`,
/// which holds the range of each variable, this writes 1 / (1 + k / a).
Expr with_single_uses(const Expr& expr, std::span<const numerics::Interval> bounds);

}  // namespace pirp::expr

// Separation of one variable from the others.
#pragma once

#include "host/expr/expr.hpp"

namespace pirp::expr {

struct Term {
  Expr feature, coefficient;
};

/// An expression as a sum of coefficient * feature, where only the features use `variable`, and they use
/// nothing else but what is `shared`. Powers of the variable are expanded, and the constant term has the
/// feature 1.
std::optional<std::vector<Term>> separate(const Expr& expr, const Expr& variable, Mask shared = 0);

/// The k for which a feature is variable^k, if it is such a power.
std::optional<int> power_of(const Expr& feature, const Expr& variable);

}  // namespace pirp::expr

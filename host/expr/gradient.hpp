// Derivatives with respect to every element of the inputs at once.
//
// They keep the structure that a Jacobian has: that of X @ beta is X itself, and that of mu[g] has one entry
// in each row.
#pragma once

#include "host/expr/array.hpp"

namespace pirp::expr {

/// One term of the derivative with respect to element k of a vector among the inputs. It is
/// factor * across(k), or where there is a component, factor * (k == component).
struct Slope {
  std::shared_ptr<const Source> source;
  Expr factor;
  std::optional<Expr> component;
  Expr across;
};

/// With respect to the inputs that have a bit of `mask`. `k` is an index that the formula does not use.
std::vector<Slope> gradient(const Expr& expr, Mask mask, const Expr& k);

/// A formula as a function of one part, through which alone it depends on some inputs.
struct Composition {
  Expr inner;
  Expr outer_slope;  ///< Its derivative with respect to that part.
};

/// With the smallest such part, short of looking into a sum: the linear predictor of a link function.
Composition innermost(const Expr& expr, Mask mask);

}  // namespace pirp::expr

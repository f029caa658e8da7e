// Dual numbers: forward-mode differentiation of the bytecode, on doubles or on intervals.
#pragma once

#include "host/expr/chain_rule.hpp"

namespace pirp::expr {

/// A value, and its slope along one direction.
template <class Scalar>
struct Dual {
  Scalar value = 0, slope = 0;
};

/// The interpreter finds this in place of the apply() for plain scalars.
template <class Scalar>
Dual<Scalar> apply(Op op, const Dual<Scalar>& a, const Dual<Scalar>& b, const Dual<Scalar>& c) {
  const Scalar value = pirp::apply(op, a.value, b.value, c.value);
  return {value, chain_rule(op, value, a.value, b.value, a.slope, b.slope, c.slope)};
}

}  // namespace pirp::expr

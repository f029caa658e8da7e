// The places where a formula does something, read from its graph.
#pragma once

#include <vector>

#include "host/expr/expr.hpp"

namespace pirp::expr {

/// The zeros of the parts of `expr` that are linear in `variable` or its logarithm. Peaks tend to lie there.
std::vector<Expr> find_landmarks(const Expr& expr, const Expr& variable);

/// Where `expr` has a jump or a kink as a function of `variable`. Those whose places have no formula
/// are given as a step function that changes at them.
std::vector<Expr> find_breaks(const Expr& expr, const Expr& variable);
/// The same for the last operation alone.
std::vector<Expr> find_own_breaks(const Expr& node, const Expr& variable);

/// Whether a break is such a step function.
inline bool is_unplaced(const Expr& place, const Expr& variable) { return place.uses(variable); }

/// `low`, the places in ascending order and clamped between the two, and `high`. One that is NaN counts as
/// `low`.
std::vector<Expr> sorted_cuts(const Expr& low, const std::vector<Expr>& places, const Expr& high);

}  // namespace pirp::expr

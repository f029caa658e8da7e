// The least value of a formula over a box, by interval branch and bound (Hansen and Walster, Global
// Optimization Using Interval Analysis, 2004).
//
// The cell with the lowest bound goes first. Along an axis where the formula is monotone it shrinks to one
// end. Its bound is the better of the plain enclosure and the mean-value form, f(centre) - sum |slope| *
// radius.
#pragma once

#include "host/expr/expr.hpp"
#include "host/numerics/partition.hpp"
#include "host/numerics/pattern_search.hpp"

namespace pirp::expr {

/// Whether a minimum that may be so much below the value at this point is known well enough.
using IsClose = std::function<bool(double gap, const Point& point)>;

/// Axis k is variable k. Nothing if the formula is undefined somewhere, or the search takes too long.
std::optional<numerics::PointValue> minimize(const Expr& formula, std::span<const Axis> axes,
                                             const IsClose& is_close);

}  // namespace pirp::expr

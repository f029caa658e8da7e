// The law of a value's logarithm or logit. Beside a pole of its density, the value itself is lost in the
// rounding of the support's end, and panels cannot follow it.
#pragma once

#include "host/model/quadrature/line_transform.hpp"

namespace pirp::model {

/// The place on the line of any value, inside the support or not.
Expr place_on_line(const LineTransform& line, const Expr& value);

/// Whether a law has fixed ends, and may have a pole at one.
bool needs_opening(const Law& law);

/// The law of the place on the line that the support opens onto, in the same variable.
Law opened(const Law& law);

}  // namespace pirp::model

// The law of a value's logarithm or logit. Beside a pole of its density, the value itself is lost in the
// rounding of the support's end, and panels cannot follow it.
#pragma once

#include "host/model/quadrature/line_transform.hpp"

namespace pirp::model {

/// The place on the line of any value, inside the support or not.
Expr place_on_line(const LineTransform& line, const Expr& value);

/// Whether a law has fixed ends, and may have a pole at one.
bool needs_opening(const Law& law);

/// The log density of the place on a line, in the law's variable.
Expr log_density_on_line(const Law& law, const LineTransform& line);

/// The law of the place on a line whose ends hold the support, in the same variable.
Law opened(const Law& law, const LineTransform& line);
inline Law opened(const Law& law) { return opened(law, {law.support}); }

}  // namespace pirp::model

#pragma once

#include "host/model/laws/law.hpp"

namespace pirp::model {

/// Rewrites each comparison of a constant with an exponential, a logarithm, a root or a square as one with
/// its argument: exp(x) < 2 becomes x < log(2). find_breaks() can then place the step, and integrals keep
/// their accuracy. Rounding may turn a tie the other way, so the variable must be continuous.
Expr with_solved_comparisons(const Expr& formula, const Expr& variable);

}  // namespace pirp::model

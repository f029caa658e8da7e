// The logarithm of a row's weight, in the form that one would write by hand.
#pragma once

#include "host/expr/expr.hpp"

namespace pirp::lowering {

/// log |weight|, with like terms gathered. For a logit it is -log1p_exp(-u) - u / 2.
expr::Expr log_of_weight(const expr::Expr& weight);

/// u, if the formula is log(1 + exp(u)) as log_magnitude() writes it, with a choice of the larger term.
std::optional<expr::Expr> argument_of_log1p_exp(const expr::Expr& formula);

}  // namespace pirp::lowering

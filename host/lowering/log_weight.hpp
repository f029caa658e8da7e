// The logarithm of a row's weight, in the form that one would write by hand.
#pragma once

#include "host/expr/expr.hpp"

namespace pirp::lowering {

/// log |weight|, with like terms gathered. It stays finite where an exponential factor would not.
expr::Expr log_of_weight(const expr::Expr& weight);

/// u, if the formula is log1p(exp(u)), plainly or as log_magnitude() writes it.
std::optional<expr::Expr> argument_of_log1p_exp(const expr::Expr& formula);

}  // namespace pirp::lowering

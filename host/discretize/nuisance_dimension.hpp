#pragma once

#include "host/discretize/assemble.hpp"
#include "host/model/instance.hpp"

namespace pirp::model {

/// The nodes of a nuisance parameter's prior. With `moving_breaks`, each row's panels end at its own breaks.
/// Throws CannotDiscretize.
Dimension nuisance_dimension(const FreeParameter& parameter, int variable, double fineness, int level,
                             const std::vector<Expr>& moving_breaks);

}  // namespace pirp::model

// A statistic that is integrated out blurs the features of later laws, but only over its own width. Where the
// parameters carry it much further than that, those features are features in the parameters too.
#pragma once

#include "host/model/resolution/held_values.hpp"

namespace pirp::model {

/// The laws' formulas with each such statistic, among those in `unseen`, at the centre of a bump. Their steps
/// are left to Law::transitions.
std::vector<Expr> formulas_at_narrow_parents(const std::vector<Law>& laws, Mask unseen, Mask interest,
                                             const HeldValues& held);

}  // namespace pirp::model

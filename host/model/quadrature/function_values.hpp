// The values that a function of counts takes.
#pragma once

#include "host/model/region.hpp"

namespace pirp::model {

/// Ascending, over every combination of the counts in the region, and without NaN. Values that differ only by
/// rounding are listed once. Throws CannotDiscretize.
std::vector<double> function_values(const Expr& function, const Region& region);

}  // namespace pirp::model

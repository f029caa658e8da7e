// Where a law's mass can lie as its parents roam a region, and how finely it varies there.
#pragma once

#include "host/model/quadrature/line_transform.hpp"
#include "host/model/quadrature/peak_finder.hpp"
#include "host/model/region.hpp"

namespace pirp::model {

/// In the law's own units, or else on the line that its support opens onto. `tail` stands for kTail.
MassProfile mass_profile(const Law& law, const Region& region, bool on_line, double tail);

}  // namespace pirp::model

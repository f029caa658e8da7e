#pragma once

#include "host/numerics/discrete_measure.hpp"

namespace pirp::numerics {

/// Gauss's rule for a measure of mass 1 on the line, which is given by more nodes than that, ascending.
DiscreteMeasure gauss_rule(const DiscreteMeasure& fine, int count);

}  // namespace pirp::numerics

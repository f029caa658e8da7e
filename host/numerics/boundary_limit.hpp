// The value of a logarithm on a domain's border, where its formula may give 0 / 0 or a rounded pole.
#pragma once

#include "host/numerics/domain.hpp"

namespace pirp::numerics {

using ScalarField = std::function<double(const Point&)>;

/// The function's value at a point. Where it degenerates on the border, its limit from inside, which may be
/// infinite.
double value_or_boundary_limit(const Domain& domain, const ScalarField& function, const Point& point);

}  // namespace pirp::numerics

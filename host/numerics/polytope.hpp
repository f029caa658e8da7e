// A domain with straight edges, as nested bounds: each parameter between linear functions of those before.
#pragma once

#include "common/spline_table.hpp"
#include "host/numerics/domain.hpp"

namespace pirp::numerics {

/// line[0] + line[1] point[0] + line[2] point[1] + ...
double value_of(const SplineTable::Line& line, std::span<const double> point);

/// Sets `lower` and `upper` of one axis for each of the domain's. Throws InputError if a cut is curved.
std::vector<SplineTable::Axis> nested_bounds(const Domain& domain);

}  // namespace pirp::numerics

// Fits the spline of an export to a density.
//
// Each parameter is mapped to the logit of its share of the way between its bounds. A power of the distance
// to a border is then a straight line in the log density, which is interpolated by cubics on a product of
// knots. An interval is halved while the cubic misses the density at its middle.
#pragma once

#include "common/run_context.hpp"
#include "common/spline_table.hpp"
#include "host/numerics/domain.hpp"

namespace pirp::numerics {

using DensityAt = std::function<std::vector<double>(const Table& points)>;

/// Throws InputError if no table has so many parameters.
void refuse_wide_spline(std::size_t parameters);

/// Throws InputError, with the reason, if the density cannot be put in this form.
SplineTable fit_spline(const std::vector<std::string>& names, const Domain& domain, const DensityAt& density,
                       const RunContext& context);

}  // namespace pirp::numerics

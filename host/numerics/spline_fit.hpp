// Fits the spline of an export to a density.
#pragma once

#include "common/spline_table.hpp"
#include "host/numerics/domain.hpp"
#include "pirp/report.hpp"

namespace pirp {

using DensityAt = std::function<std::vector<double>(const Coordinates&)>;

/// Throws InputError, with the reason, if the density cannot be put in this form.
SplineTable fit_spline(const std::vector<std::string>& names, const Domain& domain, const DensityAt& density);

}  // namespace pirp

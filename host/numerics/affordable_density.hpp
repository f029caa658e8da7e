// Normalising a density in three or more dimensions, where that can be done with a given number of its
// values.
//
// If the logarithm is a sum of terms in separate groups of axes, the integral is the product of theirs.
// Whether they are affordable is judged from the cells of the domain, before any is begun.
#pragma once

#include "host/numerics/boundary_limit.hpp"
#include "host/numerics/density.hpp"

namespace pirp::numerics {

/// Axes that the density does not tie to any others, in groups. Below three dimensions, where there is little
/// to gain, and where the domain has cuts, all are one group.
std::vector<std::vector<int>> separate_axes(const Domain& domain, const ScalarField& log_density);

/// About how many values the integrals over those groups take. More edges can only add to it.
double values_to_integrate(const Domain& domain, const std::vector<std::vector<int>>& groups);

/// Null if it would take more than `most_values`. Throws NotComputable.
std::shared_ptr<const Density> affordable_density(const Domain& domain, const ScalarField& log_density,
                                                  double most_values, const RunContext& context);

}  // namespace pirp::numerics

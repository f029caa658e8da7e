// Where local searches for the maximum of R start.
#pragma once

#include "solvers/continuum/mesh.hpp"
#include "solvers/continuum/stencils.hpp"

namespace pirp::continuum {

/// The mesh's local maxima that could hide a maximum above `level`.
std::vector<Site> mesh_peaks(const Mesh& mesh, const Domain& domain, std::span<const double> scores,
                             double level);

}  // namespace pirp::continuum

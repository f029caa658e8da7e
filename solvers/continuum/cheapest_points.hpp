#pragma once

#include "solvers/continuum/mesh.hpp"

namespace pirp::continuum {

/// A budget that no point of the mesh undercuts may still be met between them, and at several places. This
/// adds the cost's minima there. Throws InputError.
void add_cheapest_points(const PointConstraint& constraint, const Space& space, const RunContext& context,
                         Mesh& mesh);

}  // namespace pirp::continuum

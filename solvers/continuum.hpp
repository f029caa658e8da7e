#pragma once

#include "solvers/control.hpp"

namespace pirp {

/// The best prior on a domain with ranges: atoms at their true places, and an upper bound over all of it.
/// `start` may give points and weights to begin from.
Solution solve_continuum(const Domain& domain, const Family& family,
                         std::span<const PointConstraint> constraints, const Goal& goal,
                         const Control& control, const Solution* start = nullptr);

}  // namespace pirp

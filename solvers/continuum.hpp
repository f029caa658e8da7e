// The best prior on a continuum, by an exchange method: see continuum/search.cpp.
#pragma once

#include "solvers/gate.hpp"

namespace pirp {

struct Families {
  Family on_host;   ///< For the atoms, their stencils and the local searches: few rows, and many short steps.
  Family for_scan;  ///< For the many rows of the scan, which may be worth a card.
};

/// The best prior on a domain with ranges: atoms at their true places, and an upper bound over all of it.
/// `start` may give points and weights to begin from.
Solution solve_continuum(const Domain& domain, const Families& families,
                         std::span<const PointConstraint> constraints, const Goal& goal,
                         const RunContext& context, const Solution* start = nullptr);

}  // namespace pirp

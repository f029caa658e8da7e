// Integrals under a law, as formulas in its parents. No later refinement sees their error, so each is checked
// here against quadratures of single members of the law.
#pragma once

#include "host/model/laws/law.hpp"
#include "host/model/region.hpp"

namespace pirp::model {

/// E f(X) for each f, throughout the region. They are exact for polynomials where the law has closed moments,
/// and otherwise sums over nodes. Where anything moves, those match to 1e-8 of E |f(X)| at the points that
/// are tried. Throws CannotDiscretize.
std::vector<Expr> expectations(const Law& law, const std::vector<Expr>& functions, const Region& region);

/// The law with its density scaled to integrate to 1 throughout the region. Throws CannotDiscretize.
Law normalize(const Law& law, const Region& region);

}  // namespace pirp::model

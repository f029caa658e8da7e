// The multipliers that give a prior its lowest upper bound. Where several budgets leave almost no choice of
// prior, the central path has no room, and its own multipliers grow without limit.
#pragma once

#include "solvers/budgets.hpp"

namespace pirp {

/// They minimise the highest of `scores` less its price, as far as rounding allows. Any others would give a
/// true bound too.
std::vector<double> best_multipliers(const Budgets& budgets, std::span<const double> scores);

}  // namespace pirp

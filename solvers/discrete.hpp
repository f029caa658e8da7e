#pragma once

#include "solvers/budgets.hpp"
#include "solvers/control.hpp"

namespace pirp {

/// The best prior on a channel's rows. `start` may name rows and weights to begin from.
Solution solve_rows(Channel& channel, std::span<const RowConstraint> constraints, const Goal& goal,
                    const Control& control, const Solution* start = nullptr);

}  // namespace pirp

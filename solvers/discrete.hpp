#pragma once

#include "solvers/budgets.hpp"
#include "solvers/gate.hpp"

namespace pirp {

/// The best prior on a channel's rows. `start` may name rows and weights to begin from.
Solution solve_rows(Channel& channel, const std::vector<RowConstraint>& constraints, const Goal& goal,
                    const RunContext& context, const Solution* start = nullptr);

/// The same under each of several sets of constraints. They share their sweeps, as matrix products.
std::vector<Solution> solve_together(Channel& channel, std::span<const std::vector<RowConstraint>> problems,
                                     const Goal& goal, const RunContext& context, const Solution* start);

}  // namespace pirp

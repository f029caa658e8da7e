// The two ways in which solve_member() reaches its tolerance. Each starts from the member's resolution, and
// leaves its solution, resolution and discretisation error.
#pragma once

#include "host/run/solve.hpp"

namespace pirp {

/// Solves, and turns dials, until the discretisation error meets the tolerance or cannot be lowered.
void solve_levels(Runner& runner, const model::Experiment& experiment, double tolerance,
                  const Solution* start, SolvedMember& member);

/// For an experiment with jumps(), whose R has kinks that no search by derivatives can follow.
void solve_jumps(Runner& runner, const model::Experiment& experiment, double tolerance, const Solution* start,
                 SolvedMember& member);

/// Goes back to an earlier round if the latest was cut short with more in doubt.
void keep_better(const SolvedMember& earlier, SolvedMember& member);

/// What the constraints take off R at a point, in the upper bound.
double price_at(const model::Instance& instance, const Solution& solution, std::span<const double> point);

}  // namespace pirp

// The steps of solve_member().
#pragma once

#include "host/solve/member.hpp"
#include "solvers/continuum.hpp"

namespace pirp {

/// A solution at one resolution.
struct Attempt {
  Solution solution;
  model::Resolution resolution;
  std::optional<double> discretization_error;
  std::string why_stalled;  ///< Where that is not rounding.
};

/// Solves on the grid or the continuum, at this resolution alone. Anchors, if it has any, are the grid.
Solution solve_at(const model::Experiment& experiment, const model::Resolution& resolution, const Goal& goal,
                  const RunContext& context, const Solution* start);

/// Solves over the range of a sole argument, and places the atoms in the domain. Nothing if that range has a
/// gap.
std::optional<Solution> solve_through(const model::SoleArgument& argument, const Families& families,
                                      const Goal& goal, const RunContext& context, const Solution* start);

/// Solves, and refines from the resolution of `so_far`, until the discretisation error meets the tolerance or
/// cannot be lowered. The counts of steps go on from those of `so_far`.
Attempt solve_and_refine(const model::Experiment& experiment, const Goal& goal, const RunContext& context,
                         Attempt so_far, const Solution* start);

/// For an experiment with jumps(), whose R has kinks that no search by derivatives can follow.
Attempt solve_with_jumps(const model::Experiment& experiment, const Goal& goal, const RunContext& context,
                         Attempt so_far);

/// The latest attempt, unless it was cut short with more in doubt than the earlier one.
Attempt better_of(const Attempt& earlier, Attempt latest);

/// What the constraints take off R at a point, in the upper bound.
double price_at(const model::Instance& instance, const Solution& solution, std::span<const double> point);

}  // namespace pirp

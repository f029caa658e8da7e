// The steps of Member::solve().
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

/// All that does not depend on the kind of columns.
Result member_result(const Solution& solution, const model::Instance& instance);
inline Covers covers_of(const model::Instance& instance) {
  return instance.domain.is_grid() ? Covers::kGrid : Covers::kContinuum;
}

/// Differs between any two problems, given a text that tells how one is solved.
std::uint64_t digest_of(const model::Instance& instance, const std::string& before_values,
                        const std::string& after_values);

/// Whether a solve on exact columns should take a minute or so at most. Throws CannotDiscretize.
bool is_affordable(const model::Experiment& experiment, double tolerance, const RunContext& context);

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

// The finite-n prior of one member of a model's batch, with its discretisation refined to the tolerance.
#pragma once

#include "host/discretize/error_estimator.hpp"
#include "solvers/problem.hpp"

namespace pirp {

/// A model's cells come from logarithms of large numbers, so no error below this can be told from rounding.
inline constexpr double kModelRounding = 1e-12;

struct SolvedMember {
  Result result;
  Solution solution;
  model::Resolution resolution;  ///< Of the channel that the bounds belong to.
};

/// The options' method, and their tolerance, or else the model's, or else the default.
Goal goal_of(const model::Spec& spec, const Options& options);

/// Each variable with more than its share of the allowed error goes one level finer. Nothing if none has, or
/// if that cannot bring the error within what is allowed.
std::optional<model::Resolution> one_level_finer(
    const model::Resolution& resolution,
    std::span<const model::DiscretizationErrorEstimator::Estimate> estimates, double allowed);

/// `start` may be the solution of a nearby member. Throws Stopped if the run ends before it has any bounds.
SolvedMember solve_member(const model::Experiment& experiment, const Goal& goal, const RunContext& context,
                          const Solution* start = nullptr);

/// Solves the whole batch in order, each member from the one before, and shows each to `visit`, which may
/// add to its result.
std::vector<Result> solve_batch(const model::Spec& spec, const Goal& goal, const RunContext& context,
                                const std::function<void(const model::Experiment&, SolvedMember&)>& visit);

}  // namespace pirp

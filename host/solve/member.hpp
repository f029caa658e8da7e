// The finite-n prior of one member of a model's batch, with its discretisation refined to the tolerance.
#pragma once

#include "host/discretize/experiment.hpp"
#include "solvers/problem.hpp"

namespace pirp {

struct SolvedMember {
  Result result;
  Solution solution;
  model::Resolution resolution;  ///< Of the channel that the bounds belong to.
};

/// The options' method, and their tolerance, or else the model's, or else the default.
Goal goal_of(const model::Spec& spec, const Options& options);

/// `start` may be the solution of a nearby member.
SolvedMember solve_member(const model::Experiment& experiment, const Goal& goal, const RunContext& context,
                          const Solution* start = nullptr);

/// Solves the whole batch in order, each member from the one before, and shows each to `visit`, which may
/// add to its result.
std::vector<Result> solve_batch(const model::Spec& spec, const Goal& goal, const RunContext& context,
                                const std::function<void(const model::Experiment&, SolvedMember&)>& visit);

}  // namespace pirp

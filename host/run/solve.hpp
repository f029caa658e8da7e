// Solves the members of a model's batch, refining each one's discretisation to the tolerance.
#pragma once

#include "host/model/experiment.hpp"
#include "host/run/runner.hpp"

namespace pirp {

struct SolvedMember {
  Result result;
  Solution solution;
  model::Resolution resolution;  ///< Of the channel that the bounds belong to.
};

/// The options' tolerance, or else the model's, or else the default.
double tolerance_of(const model::Spec& spec, const Options& options);

/// What Runner takes. Anchors, if there are any, become its grid. It refers to the experiment. Throws
/// model::TooHard.
ModelProblem make_problem(const model::Experiment& experiment, const model::Resolution& resolution);

/// `start` may be the solution of a nearby member.
SolvedMember solve_member(Runner& runner, const model::Experiment& experiment, double tolerance,
                          const Solution* start = nullptr);

/// Solves the whole batch in order, each member from the one before, and shows each to `visit`, which may
/// add to its result.
Report solve_batch(Runner& runner, const model::Spec& spec, double tolerance,
                   const std::function<void(const model::Experiment&, SolvedMember&)>& visit = {});

}  // namespace pirp

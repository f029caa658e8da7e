// A small channel's whole solve, by one team.
#pragma once

#include "common/newton.hpp"

namespace pirp {

struct WholeOutcome {
  double lower, upper;
  int sweeps, newton_steps;
  bool converged;  ///< If not, the caller hands the channel to solvers/, which has fallbacks.
};

/// Leaves a sparse prior in `weights`. `workspace` holds newton_doubles(size, 0); newton.hpp describes
/// `Rows`.
template <class Team, class Rows>
PIRP_HD WholeOutcome solve_whole(const Team& team, Rows& rows, int size, const StopRule& rule,
                                 double* weights, double* workspace) {
  team.each(size, [&](int i) { weights[i] = 1.0 / size; });
  // These long Blahut-Arimoto steps cost about as much as one of Newton's, and save three.
  constexpr int kWarmSweeps = 8;
  for (int sweep = 0; sweep < kWarmSweeps; ++sweep) {
    rows.score(weights, workspace);
    const double best = team.max(size, [&](int i) { return workspace[i]; });
    const double total = team.sum(
        size, [&](int i) { return weights[i] = weights[i] * exp(1.9 * (workspace[i] - best)) + 1e-9; });
    team.each(size, [&](int i) { weights[i] /= total; });
  }
  Newton<Team, Rows> newton(team, rows, size, weights, workspace);
  const bool converged = newton.converge(rule) && newton.sparsify(rule);
  return {newton.lower, newton.upper, kWarmSweeps + newton.steps + 1, newton.steps, converged};
}

}  // namespace pirp

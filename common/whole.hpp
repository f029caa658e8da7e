// A small channel's whole solve, by one team.
#pragma once

#include "common/newton.hpp"

namespace pirp {

struct WholeOutcome {
  double lower, upper;
  int sweeps, newton_steps;
  bool converged;  ///< If not, the caller hands the channel to solvers/, which has fallbacks.
};

/// These cost about as much as one of Newton's steps, and save three.
inline constexpr int kWarmSweeps = 8;

/// Long Blahut-Arimoto steps. `scores` are those before the last.
template <class Team, class Rows>
PIRP_HD void take_long_sweeps(const Team& team, Rows& rows, int size, int sweeps, double* weights,
                              double* scores) {
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    rows.score(weights, scores);
    const double best = team.max(size, [&](int i) { return scores[i]; });
    const double total =
        team.sum(size, [&](int i) { return weights[i] = weights[i] * exp(1.9 * (scores[i] - best)) + 1e-9; });
    team.each(size, [&](int i) { weights[i] /= total; });
  }
}

/// Takes positive `weights` to a sparse prior. `workspace` holds newton_doubles(size, 0); newton.hpp
/// describes `Rows`.
template <class Team, class Rows>
PIRP_HD WholeOutcome fit_whole(const Team& team, Rows& rows, int size, const StopRule& rule, double* weights,
                               double* workspace) {
  Newton<Team, Rows> newton(team, rows, size, weights, workspace);
  const bool converged = newton.converge(rule) && newton.sparsify(rule);
  return {newton.lower, newton.upper, kWarmSweeps + newton.steps + 1, newton.steps, converged};
}

/// Both, from an even prior.
template <class Team, class Rows>
PIRP_HD WholeOutcome solve_whole(const Team& team, Rows& rows, int size, const StopRule& rule,
                                 double* weights, double* workspace) {
  team.each(size, [&](int i) { weights[i] = 1.0 / size; });
  take_long_sweeps(team, rows, size, kWarmSweeps, weights, workspace);
  return fit_whole(team, rows, size, rule, weights, workspace);
}

}  // namespace pirp

#include "host/cpu/small_solver.hpp"

#include <algorithm>
#include <numeric>

namespace pirp::cpu {
namespace {

/// With fewer rows, a factorisation costs too little to be worth avoiding.
constexpr int kLeastToScreen = 24;
constexpr int kScreeningSweeps = 16;
/// After those, a row is unlikely to be used if it is so many gaps below the information.
constexpr double kUnlikelyDeficit = 1.5;
/// Rows that were ruled out wrongly come back with this share of an even weight, so many times at most.
constexpr double kEnteringShare = 0.02;
constexpr int kMostRounds = 3;

}  // namespace

void SmallRows::score(const double* weights, double* scores) {
  mixture_.mass.assign(rows.shape.columns, 0);
  simd_.mix(rows.table(), 0, size(), weights, mixture_.mass.data());
  finish_mixture(simd_, rows.shape, mixture_);
  simd_.score(rows.table(), 0, size(), mixture_.log.data(), scores);
}

void SmallRows::form_hessian(double* diagonal) {
  hessian_.form(rows, mixture_);
  hessian_.diagonal({diagonal, rows.entropies.size()});
}

SmallSolution SmallSolver::solve(const MatrixView& matrix, double tolerance, double* weights) {
  all_.rows.reset(matrix.columns, 1);
  try {
    add_matrix_rows(simd_, matrix, {}, {}, 0, matrix.rows, GracePeriod::endless(), all_.rows);
  } catch (const InvalidRow&) {
    return {.worst_sum = kInfinity};
  }
  const Shape& shape = all_.rows.shape;
  const StopRule rule = StopRule::of(tolerance, shape.largest_entropy);
  WholeOutcome found{};
  if (all_.size() >= kLeastToScreen) found = solve_likely_rows(rule, weights);
  if (!found.converged) found = solve_whole(SerialTeam{}, all_, all_.size(), rule, weights, workspace_);
  return {found.lower,  found.upper,        shape.worst_sum, shape.largest_entropy,
          found.sweeps, found.newton_steps, found.converged};
}

/// A step costs the cube of its rows, and a few more sweeps rule out many. All are scored for the upper
/// bound.
WholeOutcome SmallSolver::solve_likely_rows(const StopRule& rule, double* weights) {
  const int size = all_.size();
  double scores[kSmallRows];
  std::fill_n(weights, size, 1.0 / size);
  take_long_sweeps(SerialTeam{}, all_, size, kScreeningSweeps, weights, scores);
  const double lower = std::inner_product(weights, weights + size, scores, 0.0);
  const double level =
      lower - kUnlikelyDeficit * (*std::max_element(scores, scores + size) - lower) - rule.rounding;

  for (int row = 0; row < size; ++row) weights[row] = scores[row] < level ? 0 : weights[row];

  WholeOutcome found{.sweeps = kScreeningSweeps};
  for (int round = 0; round < kMostRounds && !found.converged; ++round) {
    for (int row = 0; row < size && round > 0; ++row) {
      if (weights[row] > 0 || scores[row] > found.lower) weights[row] += kEnteringShare / size;
    }
    const WholeOutcome fitted = fit_rows_with_weight(rule, weights);
    if (!fitted.converged) return fitted;
    all_.score(weights, scores);
    const double upper = *std::max_element(scores, scores + size);
    found = {fitted.lower, upper, found.sweeps + fitted.newton_steps + 1,
             found.newton_steps + fitted.newton_steps, rule.met(fitted.lower, upper)};
  }
  return found;
}

WholeOutcome SmallSolver::fit_rows_with_weight(const StopRule& rule, double* weights) {
  const double total = std::accumulate(weights, weights + all_.size(), 0.0);
  double their_weights[kSmallRows];
  likely_.rows.reset(all_.rows.shape.outputs, 1);
  for (int row = 0; row < all_.size(); ++row) {
    if (weights[row] == 0) continue;
    their_weights[likely_.size()] = weights[row] / total;
    likely_.rows.runs.insert(likely_.rows.runs.end(), all_.rows.table()[row].first,
                             all_.rows.table()[row].last);
    likely_.rows.end_row(all_.rows.entropies[row]);
  }
  const WholeOutcome fitted =
      fit_whole(SerialTeam{}, likely_, likely_.size(), rule, their_weights, workspace_);
  for (int row = 0, k = 0; row < all_.size(); ++row)
    weights[row] = weights[row] == 0 ? 0 : their_weights[k++];
  return fitted;
}

}  // namespace pirp::cpu

#include "solvers/fit.hpp"

#include <algorithm>
#include <numeric>

#include "common/newton.hpp"

namespace pirp {
namespace {

/// Newton's `Rows` for a channel on any back end.
struct BackendRows {
  Channel& channel;
  const Control& control;
  Mixture& mixture;
  std::size_t size = channel.shape().rows;
  std::unique_ptr<Curvature> curvature;

  void score(const double* weights, double* scores) {
    channel.mix({weights, size}, mixture);
    channel.score(mixture, {scores, size});
  }
  void curve(double* diagonal) {
    curvature.reset();
    curvature = channel.curvature(mixture);
    curvature->diagonal({diagonal, size});
  }
  [[nodiscard]] bool factor(const double* shift) const {
    return !control.stopped() && curvature->factor({shift, size});
  }
  void solve(double* sides, int count) const { curvature->solve({sides, count * size}); }
};

template <int kMost>
void run_newton(Channel& channel, std::span<const double> excess, FitTarget target, bool cautious,
                Ledger& ledger, Fit& fit) {
  const auto n = static_cast<int>(fit.weights.size()), constraints = static_cast<int>(fit.multipliers.size());
  std::vector<double> workspace(newton_doubles(n, constraints));
  BackendRows rows{channel, ledger.control, fit.mixture};
  const SerialTeam team;
  Newton<SerialTeam, BackendRows, kMost> newton(team, rows, n, fit.weights.data(), workspace.data(),
                                                excess.data(), constraints);
  std::copy(fit.multipliers.begin(), fit.multipliers.end(), newton.multipliers);
  newton.cautious = cautious;
  // Rounding may keep the target out of reach, and anything within the rule will then do.
  const bool reached = newton.converge({0, larger(target.gap, ledger.rule.rounding / 4)});
  fit.solved = reached || newton.meets(ledger.rule);
  const double allowed = std::max({target.sparse_gap, ledger.rule.rounding / 2, newton.upper - newton.lower});
  fit.sparse = fit.solved && target.sparse_gap > 0 && newton.sparsify({0, allowed});
  fit.within_budgets = newton.meets({0, kInfinity});
  fit.lower = newton.lower;
  fit.upper = newton.upper;
  std::copy_n(newton.multipliers, constraints, fit.multipliers.begin());
  fit.deficits.resize(n);
  for (int i = 0; i < n; ++i) fit.deficits[i] = newton.deficit(i);
  ledger.newton_steps += newton.steps;
}

}  // namespace

void fit_weights(Channel& rows, std::span<const double> excess, FitTarget target, Ledger& ledger, Fit& fit) {
  const double total = std::accumulate(fit.weights.begin(), fit.weights.end(), 0.0);
  for (double& weight : fit.weights) weight /= total;
  const auto run = fit.multipliers.empty() ? run_newton<0> : run_newton<kMostConstraints>;
  Fit start{fit.weights, fit.multipliers};
  run(rows, excess, target, false, ledger, fit);
  if (fit.solved || ledger.control.stopped()) return;
  fit = std::move(start);
  run(rows, excess, target, true, ledger, fit);
}

std::vector<int> representatives(Channel& rows, const Mixture& mixture, std::span<const int> order,
                                 double cosine) {
  const std::unique_ptr<Curvature> curvature = rows.curvature(mixture);
  const BandMatrix& k = curvature->entries();
  std::vector<double> norms(k.size);
  for (int i = 0; i < k.size; ++i) norms[i] = std::sqrt(larger(0.0, k.at(i, i)));
  std::vector<int> stands_for(k.size, -1);
  for (int i : order) {
    if (stands_for[i] >= 0) continue;
    stands_for[i] = i;
    for (int j = larger(0, i - k.width); j < smaller(k.size, i + k.width + 1); ++j) {
      if (stands_for[j] < 0 && k.at(i, j) >= cosine * norms[i] * norms[j]) stands_for[j] = i;
    }
  }
  return stands_for;
}

std::vector<int> falling_order(std::span<const double> keys) {
  std::vector<int> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return keys[a] > keys[b]; });
  return order;
}

}  // namespace pirp

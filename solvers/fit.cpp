#include "solvers/fit.hpp"

#include <algorithm>
#include <numeric>

#include "common/invariant.hpp"
#include "common/newton.hpp"
#include "host/numerics/weights.hpp"
#include "solvers/conjugate_gradients.hpp"

namespace pirp {
namespace {

/// A step adds slack / w to K, which is over the gap. So eigenvalues under this share of it do not matter.
constexpr double kNegligibleShare = 1e-3;
/// A closer fit works at the rounding of K, and takes more steps without its tails.
constexpr double kLeastRoughGap = 1e-11;
/// Telling like rows from unlike ones takes only a few digits of K.
constexpr double kNegligibleInCosine = 1e-8;

/// What Newton's `Rows` share, for a channel on any back end.
struct BackendRows {
  Channel& channel;
  const RunContext& context;
  Mixture& mixture;
  std::size_t size = channel.shape().rows;
  std::function<void()> before_step;

  void score(const double* weights, double* scores) {
    channel.mix({weights, size}, mixture);
    channel.score(mixture, {scores, size});
  }
};

struct FormedRows : BackendRows {
  double negligible;  ///< In K.
  std::vector<double>& curvatures;
  std::unique_ptr<Hessian> hessian;

  void form_hessian(double* diagonal) {
    hessian.reset();
    hessian = channel.rough_hessian(mixture, negligible);
    hessian->diagonal({diagonal, size});
    curvatures.assign(diagonal, diagonal + size);
  }
  [[nodiscard]] bool factor(const double* shift) const {
    if (before_step) before_step();
    return !context.stopped() && hessian->factor({shift, size});
  }
  void solve(double* sides, int count) const { hessian->solve({sides, count * size}); }
};

struct UnformedRows : BackendRows {
  const std::function<bool()>& may_multiply;
  std::unique_ptr<HessianOperator> hessian;

  void form_hessian(double* diagonal) {
    hessian = channel.hessian_operator(mixture);
    hessian->diagonal({diagonal, size});
  }
  bool solve_inexactly(const NewtonSystem& system, double* d_weights, double* d_dual) const {
    if (before_step) before_step();
    const auto borders = static_cast<std::size_t>(system.constraints) + 1;
    return conjugate_gradients(*hessian, system, {d_weights, size}, {d_dual, borders}, may_multiply);
  }
};

template <int kMost, class Rows>
void run_newton(Rows rows, std::span<const double> excess, FitTarget target, bool cautious,
                CertificateGate& gate, Fit& fit) {
  const double total = numerics::normalize_weights(fit.weights);
  invariant(total > 0 && fit.weights.size() == rows.size, "a fit starts with a weight for each row");
  const auto n = static_cast<int>(fit.weights.size()), constraints = static_cast<int>(fit.multipliers.size());
  std::vector<double> workspace(newton_doubles(n, constraints));
  const SerialTeam team;
  Newton<SerialTeam, Rows, kMost> newton(team, rows, n, fit.weights.data(), workspace.data(), excess.data(),
                                         constraints);
  std::copy(fit.multipliers.begin(), fit.multipliers.end(), newton.multipliers);
  newton.cautious = cautious;
  if (gate.context.on_iteration)
    rows.before_step = [&] { gate.context.trace("newton", newton.lower, newton.upper, n); };
  // Rounding may keep the target out of reach, and anything within the rule will then do.
  const bool reached = newton.converge({0, larger(target.gap, gate.rule.rounding / 4)});
  fit.solved = reached || newton.meets(gate.rule);
  const double allowed = std::max({target.sparse_gap, gate.rule.rounding / 2, newton.upper - newton.lower});
  fit.sparse = fit.solved && target.sparse_gap > 0 && newton.sparsify({0, allowed});
  fit.within_budgets = newton.meets({0, kInfinity});
  fit.lower = newton.lower;
  fit.upper = newton.upper;
  std::copy_n(newton.multipliers, constraints, fit.multipliers.begin());
  fit.deficits.resize(n);
  for (int i = 0; i < n; ++i) fit.deficits[i] = newton.deficit(i);
  gate.newton_steps += newton.steps;
}

}  // namespace

void fit_weights(Channel& rows, std::span<const double> excess, FitTarget target, CertificateGate& gate,
                 Fit& fit) {
  const auto run =
      fit.multipliers.empty() ? run_newton<0, FormedRows> : run_newton<kMostConstraints, FormedRows>;
  fit.curvatures.clear();
  Fit start{fit.weights, fit.multipliers};
  run({{rows, gate.context, fit.mixture},
       target.gap > kLeastRoughGap ? kNegligibleShare * target.gap : 0,
       fit.curvatures},
      excess, target, false, gate, fit);
  if (fit.solved || gate.context.stopped()) return;
  fit = std::move(start);
  run({{rows, gate.context, fit.mixture}, 0, fit.curvatures}, excess, target, true, gate, fit);
}

void fit_without_hessian(Channel& rows, std::span<const double> excess, double gap,
                         const std::function<bool()>& may_multiply, CertificateGate& gate, Fit& fit) {
  const auto run =
      fit.multipliers.empty() ? run_newton<0, UnformedRows> : run_newton<kMostConstraints, UnformedRows>;
  run({{rows, gate.context, fit.mixture}, may_multiply}, excess, {gap}, false, gate, fit);
}

std::vector<int> representatives(Channel& rows, const Mixture& mixture, std::span<const int> order,
                                 double cosine) {
  const std::unique_ptr<Hessian> hessian = rows.rough_hessian(mixture, kNegligibleInCosine);
  const BandMatrix& k = hessian->entries();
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

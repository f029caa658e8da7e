#include "solvers/continuum/joint_step.hpp"

#include <algorithm>

#include "common/team.hpp"
#include "host/numerics/matrices.hpp"

namespace pirp::continuum {
namespace {

/// A matrix is factored within its band if it is smaller than this, or the band is under a quarter of it.
constexpr int kSmallMatrix = 64;
/// Raises the Schur complement's diagonal by this share, since two conditions may be the same.
constexpr double kRegularization = 1e-13;
/// Differences magnify an error in K by 1 / spacing^2, and this leaves it under the least damping.
constexpr double kNegligibleInHessian = 1e-21;
/// Stands in for a multiplier of 0, as a divisor.
constexpr double kNoPrice = 1e-100;
/// One step leaves a weight at least this share of itself. The fit that follows decides which atoms go.
constexpr double kLeastWeightKept = 0.25;

/// Overwrites each side with its solution. A wide band is faster as a dense matrix.
bool solve_in_place(BandMatrix& matrix, std::span<std::vector<double>> sides) {
  if (matrix.size < kSmallMatrix || 4 * matrix.width < matrix.size) {
    if (!factor(SerialTeam{}, matrix.view())) return false;
    for (std::vector<double>& side : sides) substitute(SerialTeam{}, matrix.view(), side.data());
    return true;
  }
  Table dense = zeros(matrix.size, matrix.size);
  for (int i = 0; i < matrix.size; ++i) {
    for (int j = 0; j <= i; ++j) dense[i][j] = matrix.at(i, j);
  }
  const std::optional<Table> lower = cholesky(std::move(dense));
  if (!lower) return false;
  for (std::vector<double>& side : sides) solve_factored(*lower, side);
  return true;
}

}  // namespace

JointStep::JointStep(const Stencils& stencils, std::span<const Quadratic> around, const Fit& fit,
                     std::span<const Excess> excesses)
    : stencils_(stencils), first_{0}, conditions_(1) {
  std::vector<Index> rows;
  for (std::size_t i = 0; i < around.size(); ++i) {
    const int freedom = stencils.freedom(i);
    first_.push_back(first_.back() + 1 + freedom);
    for (int k = 0; k <= 2 * freedom; ++k) rows.push_back(stencils.centre(i) + k);
    gradient_.push_back(around[i].value - fit.lower);
    gradient_.insert(gradient_.end(), around[i].gradient.begin(), around[i].gradient.end());
    unit_curvature_.resize(first_.back(), 1 / fit.weights[i]);
    conditions_[0].coefficients.push_back(1);
    conditions_[0].coefficients.resize(first_.back());
  }
  form_system(stencils.rows->select(rows)->rough_hessian(fit.mixture, kNegligibleInHessian)->entries());
  add_curvatures(around, fit.weights);
  find_coincident_atoms();
  for (std::size_t c = 0; c < excesses.size(); ++c)
    conditions_.push_back(budget_condition(excesses[c], fit.multipliers[c], fit.weights));
}

void JointStep::add_curvatures(std::span<const Quadratic> around, std::span<const double> weights) {
  for (std::size_t i = 0; i < around.size(); ++i) {
    const int freedom = stencils_.freedom(i), at = first_[i] + 1;
    for (int a = 0; a < freedom; ++a) {
      for (int b = 0; b <= a; ++b)
        system_.view().row(at + a)[at + b] += around[i].curvature[a * freedom + b] / weights[i];
    }
  }
}

/// Under K, the rows of two atoms that are d standard errors apart have a correlation of about 1 - d^2 / 4.
void JointStep::find_coincident_atoms() {
  for (std::size_t i = 0; i + 1 < first_.size(); ++i) {
    const int at = first_[i];
    for (std::size_t j = i; j-- > 0 && at - first_[j] <= system_.width;) {
      const double correlation =
          system_.at(at, first_[j]) / std::sqrt(system_.at(at, at) * system_.at(first_[j], first_[j]));
      if (correlation > 1 - kCoincident * kCoincident / 4) has_coincident_atoms_ = true;
    }
  }
}

JointStep::Condition JointStep::budget_condition(const Excess& excess, double multiplier,
                                                 std::span<const double> weights) const {
  std::vector<double> values(stencils_.points.size());
  for (Index row = 0; row < stencils_.points.size(); ++row) values[row] = excess(stencils_.points[row]);
  Condition condition;
  double spent = 0;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const Quadratic cost = stencils_.fit(i, values);
    condition.coefficients.push_back(cost.value);
    condition.coefficients.insert(condition.coefficients.end(), cost.gradient.begin(), cost.gradient.end());
    spent += weights[i] * cost.value;
  }
  // As in the interior-point method: a budget with room to spare, and so no price, holds nothing back.
  condition.give = larger(-spent, 0.0) / larger(multiplier, kNoPrice);
  return condition;
}

/// Turns K over each atom's rows (centre, ahead, behind, ...) into K over (row, derivative, ...).
void JointStep::form_system(const BandMatrix& k) {
  struct Difference {
    int ahead, behind;
    double ahead_weight, behind_weight;
  };
  std::vector<Difference> unknowns;
  for (int i = 0, row = 0; i + 1 < static_cast<int>(first_.size()); ++i) {
    const double spacing = stencils_.spacing(i);
    unknowns.push_back({row, row, 1, 0});
    for (++row; static_cast<int>(unknowns.size()) < first_[i + 1]; row += 2)
      unknowns.push_back({row, row + 1, 0.5 / spacing, -0.5 / spacing});
  }
  const int size = first_.back();
  int width = 1 + 2 * static_cast<int>(stencils_.points.width);
  for (int i = 0, j = 0; i < size; ++i) {
    while (unknowns[i].ahead - unknowns[j].behind > k.width) ++j;
    width = larger(width, i - j);
  }
  system_ = BandMatrix(size, smaller(width, size));
  const Band band = system_.view();
  for (int i = 0; i < size; ++i) {
    const Difference& a = unknowns[i];
    const auto against = [&](int row) {
      return a.ahead_weight * k.at(a.ahead, row) + a.behind_weight * k.at(a.behind, row);
    };
    for (int j = band.first(i); j <= i; ++j) {
      band.row(i)[j] = unknowns[j].ahead_weight * against(unknowns[j].ahead) +
                       unknowns[j].behind_weight * against(unknowns[j].behind);
    }
  }
}

std::optional<std::vector<double>> JointStep::solve(double damping) const {
  BandMatrix damped = system_;
  for (int i = 0; i < damped.size; ++i) damped.view().row(i)[i] += damping * unit_curvature_[i];
  std::vector<std::vector<double>> solved;
  for (const Condition& condition : conditions_) solved.push_back(condition.coefficients);
  solved.push_back(gradient_);
  if (!solve_in_place(damped, solved)) return std::nullopt;

  std::vector<double>& step = solved.back();
  const auto count = static_cast<int>(conditions_.size());
  BandMatrix schur(count, count);
  std::vector<double> multipliers;
  for (int c = 0; c < count; ++c) {
    for (int d = 0; d <= c; ++d) schur.view().row(c)[d] = dot(conditions_[c].coefficients, solved[d]);
    schur.view().row(c)[c] += kRegularization * schur.at(c, c) + conditions_[c].give;
    multipliers.push_back(dot(conditions_[c].coefficients, step));
  }
  if (!solve_in_place(schur, {&multipliers, 1})) return std::nullopt;
  for (int c = 0; c < count; ++c) {
    for (int i = 0; i < damped.size; ++i) step[i] -= multipliers[c] * solved[c][i];
  }
  return std::move(step);
}

bool JointStep::take(double damping, std::span<Site> sites, std::span<double> weights) const {
  const std::optional<std::vector<double>> solved = solve(damping);
  if (!solved) return false;
  const std::vector<double>& step = *solved;
  for (std::size_t i = 0; i < sites.size(); ++i) {
    weights[i] = larger(weights[i] + step[first_[i]], kLeastWeightKept * weights[i]);
    std::vector<double> move(step.begin() + first_[i] + 1, step.begin() + first_[i + 1]);
    const double length = length_of(move, sites[i].cosines) / weights[i];
    if (!(length < kInfinity)) return false;
    for (double& part : move) part /= weights[i] * larger(1.0, length / Quadratic::kReach);
    sites[i].at = stencils_.moved(i, move);
  }
  return true;
}

}  // namespace pirp::continuum

// They are the dual solution of a linear program, which the revised simplex method solves:
//
//     maximise scores . w - penalty * sum overspent    where    sum w = 1,    E w + room - overspent = 0,
//
// and all three are at least 0. The penalty lets it start from any row, and caps the multipliers.
#include "solvers/best_multipliers.hpp"

#include <Eigen/LU>

namespace pirp {
namespace {

/// The bases that matter are nearly singular.
using Real = long double;
using Column = Eigen::Matrix<Real, Eigen::Dynamic, 1>;
using Basis = Eigen::Matrix<Real, Eigen::Dynamic, Eigen::Dynamic>;

/// A higher price would lift the rounding of an excess above any tolerance.
constexpr Real kPenalty = 1e8;
constexpr Real kLeastGain = 1e-17, kLeastPivot = 1e-15;
/// For each budget, and far more than it takes unless it cycles.
constexpr int kMostPivots = 100;

/// Its variables are the rows' weights, and then each budget's room and overspending by turns.
struct PricingProgram {
  const Budgets& budgets;
  std::span<const double> scores;
  Index rows = std::ssize(scores);

  [[nodiscard]] Index variables() const { return rows + 2 * Index{budgets.count()}; }
  [[nodiscard]] bool is_overspending(Index k) const { return k >= rows && (k - rows) % 2 == 1; }
  [[nodiscard]] Real gain(Index k) const { return k < rows ? scores[k] : is_overspending(k) ? -kPenalty : 0; }

  void set_column(Index k, Column& into) const {
    into.setZero(budgets.count() + 1);
    if (k >= rows) {
      into[1 + (k - rows) / 2] = is_overspending(k) ? -1 : 1;
      return;
    }
    into[0] = 1;
    for (int c = 0; c < budgets.count(); ++c) into[1 + c] = budgets.excess(c, k);
  }

  /// The variable that gains the most at these prices, or -1.
  [[nodiscard]] Index entering(const Column& prices) const {
    Index best = -1;
    Real most = kLeastGain * (1 + prices.cwiseAbs().sum());
    Column column;
    for (Index k = 0; k < variables(); ++k) {
      if (k < rows && budgets.barred(k)) continue;
      set_column(k, column);
      const Real reduced = gain(k) - prices.dot(column);
      if (reduced <= most) continue;
      best = k;
      most = reduced;
    }
    return best;
  }
};

}  // namespace

std::vector<double> best_multipliers(const Budgets& budgets, std::span<const double> scores) {
  const PricingProgram program{budgets, scores};
  const int size = budgets.count() + 1;
  std::vector<Index> basic{budgets.anchor().rows[0]};
  for (int c = 0; c < budgets.count(); ++c)
    basic.push_back(program.rows + 2 * c + (budgets.excess(c, basic[0]) > 0));

  Basis basis(size, size);
  Column column, gains(size), prices;
  for (int pivots = 0; pivots < kMostPivots * size; ++pivots) {
    for (int r = 0; r < size; ++r) {
      program.set_column(basic[r], column);
      basis.col(r) = column;
      gains[r] = program.gain(basic[r]);
    }
    Eigen::FullPivLU<Basis> factors(basis);
    factors.setThreshold(0);
    prices = factors.transpose().solve(gains);
    const Index entering = program.entering(prices);
    if (entering < 0) break;
    program.set_column(entering, column);
    const Column fall = factors.solve(column), values = factors.solve(Column::Unit(size, 0));
    Index leaving = 0;
    const Real step = (fall.array() > kLeastPivot)
                          .select(values.array().max(0) / fall.array(), kInfinity)
                          .minCoeff(&leaving);
    if (!(step < kInfinity)) break;
    basic[leaving] = entering;
  }
  std::vector<double> multipliers(budgets.count());
  for (int c = 0; c < budgets.count(); ++c)
    multipliers[c] = prices[1 + c] > 0 ? static_cast<double>(prices[1 + c]) : 0;
  return multipliers;
}

}  // namespace pirp

#include "solvers/matrix_game.hpp"

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "common/invariant.hpp"
#include "common/table.hpp"

namespace pirp {
namespace {

constexpr double kCostShift = 2;
/// Entries of the tableau are of order 1. Smaller pivots and gains than these are rounding.
constexpr double kLeastPivot = 1e-13, kLeastGain = 4 * kEpsilon;
/// For each criterion, and far more than the method takes. Only rounding could make it cycle.
constexpr int kMostPivots = 10'000;

/// Makes column `entering` the unit vector of row `leaving`.
void pivot_on(Table& tableau, Index leaving, Index entering) {
  const std::span<double> pivot_row = tableau[leaving];
  const double pivot = pivot_row[entering];
  for (double& entry : pivot_row) entry /= pivot;
  for (Index r = 0; r < tableau.size(); ++r) {
    if (r == leaving) continue;
    const std::span<double> row = tableau[r];
    const double multiple = row[entering];
    for (std::size_t k = 0; k < row.size(); ++k) row[k] -= multiple * pivot_row[k];
  }
}

}  // namespace

MinimaxMixture minimax_mixture(int criteria, Index choices, const std::function<double(int, Index)>& cost) {
  // A row for each criterion, and then the objective. A column for each choice and slack, and then the
  // bounds.
  const Index last = choices + criteria;
  Table tableau{static_cast<int>(last + 1), std::vector<double>((criteria + 1) * (last + 1))};
  const std::span<double> gains = tableau[criteria];
  std::vector<Index> basis(criteria);
  for (int c = 0; c < criteria; ++c) {
    for (Index choice = 0; choice < choices; ++choice) {
      const double entry = cost(c, choice);
      if (std::isnan(entry)) continue;
      tableau[c][choice] = entry + kCostShift;
      gains[choice] = 1;
    }
    basis[c] = choices + c;
    tableau[c][basis[c]] = tableau[c][last] = 1;
  }

  // The largest gain is the quickest choice, but it can cycle among pivots that gain nothing. After such a
  // pivot, Bland's rule takes the first column that gains, and the first variable of those that tie to leave.
  bool degenerate = false;
  for (int pivots = 0;; ++pivots) {
    const std::span<double> columns = gains.first(last);
    const auto chosen = degenerate
                            ? std::ranges::find_if(columns, [](double gain) { return gain >= kLeastGain; })
                            : std::ranges::max_element(columns);
    if (chosen == columns.end() || *chosen < kLeastGain) break;
    const Index entering = chosen - columns.begin();
    const auto ratio = [&](int r) {
      return tableau[r][entering] > kLeastPivot ? tableau[r][last] / tableau[r][entering] : kInfinity;
    };
    int leaving = 0;
    for (int r = 1; r < criteria; ++r) {
      if (std::pair(ratio(r), basis[r]) < std::pair(ratio(leaving), basis[leaving])) leaving = r;
    }
    if (ratio(leaving) == kInfinity || pivots == kMostPivots * criteria)
      throw std::runtime_error("rounding kept the simplex method from finding a prior within the budgets");
    degenerate = ratio(leaving) < kLeastPivot;
    pivot_on(tableau, leaving, entering);
    basis[leaving] = entering;
  }

  const double total = -gains[last];
  invariant(total > 0, "a game has an allowed choice");
  MinimaxMixture best{.value = 1 / total - kCostShift};
  for (int r = 0; r < criteria; ++r) {
    if (basis[r] < choices && tableau[r][last] > 0) best.weights[basis[r]] = tableau[r][last] / total;
  }
  return best;
}

}  // namespace pirp

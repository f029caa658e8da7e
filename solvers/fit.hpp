// The best weights on a fixed set of rows that a back end holds.
#pragma once

#include "solvers/gate.hpp"

namespace pirp {

struct Fit {
  std::vector<double> weights;      ///< Going in: positive, with any sum.
  std::vector<double> multipliers;  ///< One per constraint.
  double lower = 0, upper = kInfinity;
  bool solved = false;  ///< Within the budgets and the target.
  bool within_budgets = false;
  bool sparse = false;           ///< Unused rows have weight 0.
  std::vector<double> deficits;  ///< How far each priced score is below the best, unless sparse.
  Mixture mixture;
  /// The diagonal of the last K that was formed, if any was. Times its weight, it is about what R at a row
  /// would gain without that row.
  std::vector<double> curvatures;
};

/// Gaps on the rows at hand.
struct FitTarget {
  double gap;
  double sparse_gap = 0;  ///< What zeroing the unused weights may then widen it to. 0: they stay positive.
};

/// Improves `fit` to the target. `excess` is constraints x rows.
void fit_weights(Channel& rows, std::span<const double> excess, FitTarget target, CertificateGate& gate,
                 Fit& fit);

/// The same from products with K, before each of which it asks `may_multiply`. The weights stay positive.
void fit_without_hessian(Channel& rows, std::span<const double> excess, double gap,
                         const std::function<bool()>& may_multiply, CertificateGate& gate, Fit& fit);

/// Greedily keeps the rows of `order` that are less alike than `cosine`, under K, to all kept before.
/// Returns, for each row, the kept row that stands for it.
std::vector<int> representatives(Channel& rows, const Mixture& mixture, std::span<const int> order,
                                 double cosine);

/// 0 .. n - 1, by falling key.
std::vector<int> falling_order(std::span<const double> keys);

}  // namespace pirp

// Bounds on mean costs, in the form that the solvers use: excess . weights <= 0.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "solvers/problem.hpp"

namespace pirp {

struct RowConstraint {
  std::span<const double> costs;
  double budget = 0;
  std::string name;  ///< For messages.
};

/// cost - budget, or 0 where they differ only by rounding.
double excess_of(double cost, double budget);

/// The same over `scale`, even where the difference itself overflows.
double excess_of(double cost, double budget, double scale);

/// For a budget that is the lowest cost on a continuum: throws InputError if another minimum of the cost
/// comes so close to it that a search cannot tell whether it is allowed. `spread` is the scale of the costs.
void refuse_near_tie(const std::string& name, double cost, double budget, double spread);

class Budgets {
 public:
  Budgets() = default;
  /// Throws InputError if no prior is within all the budgets.
  Budgets(std::span<const RowConstraint> constraints, Index rows);

  /// For a finite set of rows under one budget: bars those so dear that they could have only a negligible
  /// weight. Their costs would otherwise drown the rest in rounding.
  void bar_unaffordable_rows();

  /// The constraints that the solver must price. One at its lowest cost only bars rows.
  [[nodiscard]] int count() const { return static_cast<int>(priced_.size()); }
  [[nodiscard]] bool any() const { return !stated_.empty(); }
  [[nodiscard]] bool barred(Index row) const { return !barred_.empty() && barred_[row]; }
  [[nodiscard]] bool bars_rows() const { return !barred_.empty(); }
  /// Which of the stated constraints the c-th priced one is, and what its excess was divided by.
  [[nodiscard]] int stated_index(int c) const { return priced_[c].index; }
  [[nodiscard]] double scale(int c) const { return priced_[c].scale; }
  [[nodiscard]] double excess(int c, Index row) const;
  /// count() x rows.size()
  [[nodiscard]] std::vector<double> excesses(std::span<const Index> rows) const;
  /// multipliers . excess for every row, infinite where barred. Empty without constraints.
  [[nodiscard]] std::vector<double> prices(std::span<const double> multipliers) const;
  /// A prior within every budget.
  [[nodiscard]] const Solution& anchor() const { return anchor_; }

  /// Turns the solver's multipliers into the stated constraints', and fills in the mean costs. Throws
  /// InputError if a budget was lost in the rounding of far larger costs.
  void describe(Solution& solution, Channel& channel) const;

 private:
  struct Priced {
    int index;
    double scale;
  };

  void bar_rows_or_price();
  void find_anchor();
  [[nodiscard]] double barring_multiplier(int index, const Solution& solution, Channel& channel) const;

  Index rows_ = 0;
  std::span<const RowConstraint> stated_;
  std::vector<Priced> priced_;
  std::vector<bool> barred_;
  Solution anchor_;
  double leeway_ = 0;  ///< A rounding error's worth of room, where the budgets together leave none.
};

}  // namespace pirp

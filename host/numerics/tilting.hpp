// The law nearest to a given one, in Kullback-Leibler divergence, that keeps some budgets.
//
// With e_c the excess of cost c over its budget, it is the exponential tilt (Csiszar, 1975)
//
//     w_i = exp(log_i - sum_c lambda_c e_ci) / Z,   lambda_c >= 0,   E e_c <= 0,   lambda_c E e_c = 0.
//
// The multipliers minimise log Z, which is convex, with slope -E e_c and curvature Var e_c. Newton's method
// takes one multiplier at a time.
#pragma once

#include "common/run_context.hpp"
#include "common/table.hpp"

namespace pirp::numerics {

struct TiltingRule {
  int most_passes;  ///< Over all the multipliers.
  /// What a mean excess may be off by, beyond rounding, in its own standard deviations.
  double tolerance = 0;
  /// It ends early once the squares of the weights add up to more than this.
  double most_concentration = kInfinity;
};

struct TiltedWeights {
  enum class Outcome { kWithinBudgets, kTooConcentrated, kUnfinished };

  std::vector<double> weights;
  double log_total = 0;  ///< log Z
  Outcome outcome = Outcome::kUnfinished;
};

class ExponentialTilting {
 public:
  /// `excesses` has a row for each constraint, and a finite entry in it for each weight.
  ExponentialTilting(Table excesses, const TiltingRule& rule);

  /// The multipliers hold a first guess, and are set to the answer. A weight is 0 only if its logarithm is
  /// minus infinity. Once the run is stopped, `context` ends the passes early.
  [[nodiscard]] TiltedWeights tilt(std::span<const double> logs, std::span<double> multipliers,
                                   const RunContext& context) const;

 private:
  void weigh(std::span<const double> logs, std::span<const double> multipliers, TiltedWeights& into) const;
  [[nodiscard]] double newton_step(Index constraint, double multiplier,
                                   std::span<const double> weights) const;

  Table excesses_;
  std::vector<double> scales_;  ///< The largest magnitude of each excess.
  TiltingRule rule_;
};

}  // namespace pirp::numerics

// Scores a decoder on data that it was fitted to, and on data that it was not.
//
// A decoder gives each output y a ratio L(y | x), in proportion to its guess at p(y | x). Under a prior w,
//
//     J = sum_x w[x] E[ log( L(Y | x) / sum_x' w[x'] L(Y | x') ) | x ]  <=  I(w)  <=  capacity,
//
// whatever L and w are (the bound of Barber and Agakov, 2003). So J on held-out data is safely low. On the
// training data it is too high. To second order the two errors are equal, as in Akaike's criterion, and they
// stay so when the fit is shrunk by the best amount. Their mean is therefore the estimate.
//
// With strata, w is the law of the input within the observation's stratum, and J bounds I(X; T | S).
#pragma once

#include "host/estimate/count_table.hpp"
#include "host/estimate/workspace.hpp"

namespace pirp::estimate {

/// How the observations fall among the inputs and the strata.
class Design {
 public:
  explicit Design(const CountTable& table);

  Index inputs;
  std::vector<double> totals, weights;  ///< Of each input: its observations, and their balancing_weights().

  [[nodiscard]] double count(Code stratum, Index input) const { return counts_[stratum * inputs + input]; }
  /// p(stratum | input)
  [[nodiscard]] double share(Code stratum, Index input) const {
    return count(stratum, input) / totals[input];
  }
  /// The law of the input within a stratum, under the balancing weights.
  [[nodiscard]] double balanced(Code stratum, Index input) const {
    return balanced_[stratum * inputs + input];
  }
  /// Where L is a posterior over balanced(), this keeps it from 0, as one more observation of the input
  /// would.
  [[nodiscard]] double floored(double ratio, Index input) const {
    return (totals[input] * ratio + 1) / (totals[input] + 1);
  }

 private:
  std::vector<double> counts_, balanced_;
};

/// Some observations, and what a decoder makes of them.
struct Decoded {
  const CountTable& seen;
  std::span<const double> ratios;  ///< L of every input, for one column after another.
};

struct Score {
  /// A little over the normal law's 1.96, since scores are skewed, and their standard errors are estimates.
  static constexpr double kStandardErrors = 2.1;

  double mean = 0, standard_error = 0;
  double floor_cost = 0;  ///< The most that Design::floored() took from the mean.

  [[nodiscard]] double low() const { return mean - kStandardErrors * standard_error; }
  [[nodiscard]] double high() const { return mean + floor_cost + kStandardErrors * standard_error; }
};

/// Which observations a score is of.
enum class Exposure {
  kHeldOut,  ///< Neither the decoder nor the prior has seen them.
  kDecoded,  ///< Only the decoder has.
  kTrained,  ///< Both have.
};

struct Scores {
  Score held_out, decoded, trained;

  /// Where several inputs are alike, the prior favours those that were lucky. That raises the training score
  /// and costs the held-out one nothing. So only a part of what the prior's fit adds is counted.
  [[nodiscard]] double estimate() const {
    constexpr double kShareOfPriorsFit = 0.5;
    return (held_out.mean + std::lerp(decoded.mean, trained.mean, kShareOfPriorsFit)) / 2;
  }
};

/// The sum of the lower limits over the budgets, by which decoders are compared.
double safe_total(std::span<const Scores> scores);

class CrossValidation {
 public:
  CrossValidation(const Design& design, const Workspace& workspace);

  /// Starts a fold, by finding the best priors for the channel that its decoder describes.
  void choose_priors(const Decoded& training);
  void add(Exposure exposure, const Decoded& decoded);

  /// One for each budget.
  [[nodiscard]] std::vector<Scores> scores() const;

 private:
  /// Of one input's terms in J.
  struct Moments {
    double count = 0, weight = 0, sum = 0, squares = 0;
  };
  using MomentsByBudget = std::vector<std::vector<Moments>>;

  [[nodiscard]] std::vector<double> fitted_channel(const Decoded& training) const;
  [[nodiscard]] Score score_of(std::span<const Moments> by_input) const;

  const Design& design_;
  const Workspace& workspace_;
  std::vector<std::vector<double>> priors_;
  std::array<MomentsByBudget, 3> moments_;  ///< By exposure.
};

}  // namespace pirp::estimate

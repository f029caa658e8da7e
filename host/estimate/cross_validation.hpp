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
  [[nodiscard]] double share(Code stratum, Index input) const { return count(stratum, input) / totals[input]; }
  /// The law of the input within a stratum, under the balancing weights.
  [[nodiscard]] double balanced(Code stratum, Index input) const { return balanced_[stratum * inputs + input]; }
  /// Where L is a posterior over balanced(), this keeps it from 0, as one more observation of the input would.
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
  double mean = 0, standard_error = 0;
};

struct Scores {
  Score held_out, trained;
};

class CrossValidation {
 public:
  CrossValidation(const Design& design, const Workspace& workspace);

  /// Starts a fold, by finding the best priors for the channel that its decoder describes.
  void choose_priors(const Decoded& training);
  void add_held_out(const Decoded& decoded) { add(decoded, held_out_); }
  void add_trained(const Decoded& decoded) { add(decoded, trained_); }

  /// One for each budget.
  [[nodiscard]] std::vector<Scores> scores() const;

 private:
  /// Of one input's terms in J.
  struct Moments {
    double count = 0, weight = 0, sum = 0, squares = 0;
  };
  using MomentsByBudget = std::vector<std::vector<Moments>>;

  [[nodiscard]] std::vector<double> fitted_channel(const Decoded& training) const;
  void add(const Decoded& decoded, MomentsByBudget& into) const;
  [[nodiscard]] Score score_of(std::span<const Moments> by_input) const;

  const Design& design_;
  const Workspace& workspace_;
  std::vector<std::vector<double>> priors_;
  MomentsByBudget held_out_, trained_;
};

}  // namespace pirp::estimate

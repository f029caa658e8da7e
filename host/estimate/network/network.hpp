// A multinomial logistic regression of the input on some blocks of features f, with a hidden layer beside it
// that reads the linear block:
//
//     log q(x | y) = log balanced(x) + (direct f + outer max(0, inner f))[x] - a normaliser.
#pragma once

#include "host/estimate/cross_validation.hpp"
#include "host/estimate/network/features.hpp"

namespace pirp::estimate {

/// What every network of one sample reads.
struct Examples {
  const Sample& sample;
  const Design& design;
  Features features;
  Eigen::MatrixXf log_balanced;  ///< Design::balanced(), with a column for each stratum.

  Examples(const Sample& sample, const Design& design, const RunContext& context);
};

class Network {
 public:
  /// It starts with no features, and so knows nothing.
  explicit Network(const Examples& examples);

  /// These two leave its answers as they are.
  void add_block(Block block);
  void add_hidden_layer(Random& random);

  /// Decoded::ratios, with a column for each of the sample's `rows`.
  [[nodiscard]] Eigen::MatrixXd ratios(std::span<const Code> rows) const;
  /// The sum of log L(y | x) over the rows, each with its balancing weight.
  [[nodiscard]] double log_ratio(std::span<const Code> rows) const;

 private:
  friend class Trainer;
  enum Layer { kDirect, kInner, kOuter };
  using Weights = std::array<Eigen::MatrixXf, 3>;
  struct Pass {
    Eigen::MatrixXf features, hidden, posterior;
  };

  void forward(std::span<const Code> rows, Pass& pass) const;

  const Examples* examples_;
  std::vector<Block> blocks_;
  Weights weights_;
};

/// Climbs a network's balanced log-likelihood by Adam (Kingma and Ba, 2015).
class Trainer {
 public:
  /// `rows` has a row of the sample once for each of its observations to train on.
  Trainer(Network start, std::span<const Code> rows, float step_length, Random random);

  /// Takes more steps, or fewer on a stop. Returns the mean of the networks on the way, which is far less
  /// noisy than the last of them (Polyak and Juditsky, 1992).
  Network advance(Index steps, const RunContext& context);

 private:
  void find_gradient();

  Network network_;
  float step_length_;
  Random random_;
  std::vector<std::vector<Code>> rows_by_input_;
  std::discrete_distribution<Code> draw_input_;
  std::vector<Code> batch_;
  Network::Pass pass_;
  Eigen::MatrixXf hidden_errors_;
  Network::Weights gradient_, momentum_, squares_;
  Index steps_ = 0;
};

}  // namespace pirp::estimate

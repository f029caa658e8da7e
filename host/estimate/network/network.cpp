#include "host/estimate/network/network.hpp"

#include <algorithm>

namespace pirp::estimate {

Examples::Examples(const Sample& sample, const Design& design, const RunContext& context)
    : sample(sample),
      design(design),
      features(sample, context),
      log_balanced(design.inputs, sample.stratum.levels) {
  constexpr double kNever = 1e-20;  // An input that a stratum lacks.
  for (Code s = 0; s < log_balanced.cols(); ++s) {
    for (Index x = 0; x < design.inputs; ++x)
      log_balanced(x, s) = static_cast<float>(std::log(design.balanced(s, x) + kNever));
  }
}

Network::Network(const Examples& examples) : examples_(&examples) {
  weights_[kDirect].resize(examples.design.inputs, 0);
}

void Network::add_block(Block block) {
  const Index added = examples_->features.size(block);
  Eigen::MatrixXf& direct = weights_[kDirect];
  direct.conservativeResize(Eigen::NoChange, direct.cols() + added);
  direct.rightCols(added).setZero();
  blocks_.push_back(block);
}

void Network::add_hidden_layer(Random& random) {
  constexpr Index kUnits = 64;
  const Index read = examples_->features.size(Block::kLinear);
  std::normal_distribution<float> normal;
  Eigen::MatrixXf& inner = weights_[kInner];
  inner.resize(kUnits, read);
  // Each unit starts with a spread of about 1, and with its kink somewhere among the data.
  for (float& weight : inner.reshaped()) weight = normal(random);
  inner.rightCols(read - 1) /= std::sqrt(static_cast<float>(read - 1));
  weights_[kOuter].setZero(examples_->design.inputs, kUnits);
}

void Network::forward(std::span<const Code> rows, Pass& pass) const {
  constexpr float kLeastLogit = -40;  // Below it, products would be denormal, and slow.
  const auto& [direct, inner, outer] = weights_;
  examples_->features.gather(blocks_, rows, pass.features);
  pass.posterior.noalias() = direct * pass.features;
  if (inner.size() > 0) {
    pass.hidden.noalias() = inner * pass.features.topRows(inner.cols());
    pass.hidden = pass.hidden.cwiseMax(0.0F);
    pass.posterior.noalias() += outer * pass.hidden;
  }
  for (Index i = 0; i < std::ssize(rows); ++i) {
    auto logits = pass.posterior.col(i);
    logits += examples_->log_balanced.col(examples_->sample.stratum.codes[rows[i]]);
    logits.array() -= logits.maxCoeff();
  }
  pass.posterior = pass.posterior.array().max(kLeastLogit).exp();
  for (Index i = 0; i < std::ssize(rows); ++i) pass.posterior.col(i) /= pass.posterior.col(i).sum();
}

Eigen::MatrixXd Network::ratios(std::span<const Code> rows) const {
  constexpr Index kAtOnce = 256;  // Their features stay in the cache.
  const Design& design = examples_->design;
  Eigen::MatrixXd all(design.inputs, std::ssize(rows));
  Pass pass;
  for (Index i = 0; i < all.cols(); ++i) {
    if (i % kAtOnce == 0) forward(rows.subspan(i, smaller(kAtOnce, all.cols() - i)), pass);
    for (Index x = 0; x < design.inputs; ++x) {
      const double balanced = design.balanced(examples_->sample.stratum.codes[rows[i]], x);
      all(x, i) = balanced == 0 ? 1 : design.floored(pass.posterior(x, i % kAtOnce) / balanced, x);
    }
  }
  return all;
}

double Network::log_ratio(std::span<const Code> rows) const {
  const Eigen::MatrixXd all = ratios(rows);
  double sum = 0;
  for (Index i = 0; i < all.cols(); ++i) {
    const Code x = examples_->sample.input.codes[rows[i]];
    sum += examples_->design.weights[x] * std::log(all(x, i));
  }
  return sum;
}

Trainer::Trainer(Network start, std::span<const Code> rows, float step_length, Random random)
    : network_(std::move(start)), step_length_(step_length), random_(random) {
  // A larger sample can be fitted more closely, which takes less noisy steps.
  constexpr Index kLeastBatch = 32, kMostBatch = 256, kRowsPerBatched = 64;
  const Examples& examples = *network_.examples_;
  rows_by_input_.resize(examples.design.inputs);
  std::vector<double> masses(examples.design.inputs);
  for (const Code row : rows) {
    const Code x = examples.sample.input.codes[row];
    rows_by_input_[x].push_back(row);
    masses[x] += examples.design.weights[x];
  }
  if (rows.empty()) return;
  draw_input_ = {masses.begin(), masses.end()};
  batch_.resize(std::clamp(std::ssize(rows) / kRowsPerBatched, kLeastBatch, kMostBatch));
  gradient_ = network_.weights_;
  for (Eigen::MatrixXf& layer : gradient_) layer.setZero();
  momentum_ = squares_ = gradient_;
}

void Trainer::find_gradient() {
  for (Code& row : batch_) {
    const std::vector<Code>& own = rows_by_input_[draw_input_(random_)];
    row = own[random_() % own.size()];
  }
  network_.forward(batch_, pass_);
  Eigen::MatrixXf& errors = pass_.posterior;
  for (Index i = 0; i < errors.cols(); ++i) errors(network_.examples_->sample.input.codes[batch_[i]], i) -= 1;
  gradient_[Network::kDirect].noalias() = errors * pass_.features.transpose();
  const auto& [direct, inner, outer] = network_.weights_;
  if (inner.size() == 0) return;
  gradient_[Network::kOuter].noalias() = errors * pass_.hidden.transpose();
  hidden_errors_.noalias() = outer.transpose() * errors;
  // The slope of max(0, .), without a branch.
  constexpr float kSteep = 1e30F;
  hidden_errors_.array() *= (pass_.hidden.array() * kSteep).min(1.0F);
  gradient_[Network::kInner].noalias() = hidden_errors_ * pass_.features.topRows(inner.cols()).transpose();
}

Network Trainer::advance(Index steps, const RunContext& context) {
  constexpr float kMomentumRate = 0.1F, kSquaresRate = 0.01F;
  constexpr float kFaintGradient = 1e-6F;  // Also keeps the running means from becoming denormal.
  Network mean = network_;
  for (Index k = 1; k <= steps && !batch_.empty() && !context.stopped(); ++k) {
    find_gradient();
    const auto warmed_up = [&](float rate) { return 1 - std::pow(1 - rate, static_cast<float>(steps_)); };
    ++steps_;
    const float length = step_length_ * std::sqrt(warmed_up(kSquaresRate)) / warmed_up(kMomentumRate);
    for (size_t layer = 0; layer < gradient_.size(); ++layer) {
      const auto gradient = gradient_[layer].array() + kFaintGradient * kFaintGradient;
      auto momentum = momentum_[layer].array(), squares = squares_[layer].array();
      momentum += kMomentumRate * (gradient - momentum);
      squares += kSquaresRate * (gradient.square() - squares);
      network_.weights_[layer].array() -= length * momentum / (squares.sqrt() + kFaintGradient);
      mean.weights_[layer] += (network_.weights_[layer] - mean.weights_[layer]) / static_cast<float>(k);
    }
  }
  return mean;
}

}  // namespace pirp::estimate

#include "host/estimate/network/transforms.hpp"

#include <algorithm>
#include <boost/math/special_functions/erf.hpp>
#include <numbers>

#include "host/estimate/sorting.hpp"
#include "host/numerics/matrices.hpp"
#include "host/numerics/vectors.hpp"

namespace pirp::estimate {
namespace {

/// In spreads. It makes infinities finite, and a float can hold its square.
constexpr double kFarthest = 1e15;

/// With mean 0 and variance 1, or all 0.
Eigen::ArrayXd standardized(Eigen::ArrayXd values) {
  values -= values.mean();
  const double spread = std::sqrt(values.square().mean());
  return spread > 0 ? Eigen::ArrayXd(values / spread) : values;
}

/// The mean of a monotone map's log slope, less the log of what it leaves of the spread under each input.
/// That is Box and Cox's (1964) likelihood that the map makes the values normal.
double normality(const Eigen::ArrayXd& mapped, double mean_log_slope, const Coded& input) {
  Eigen::ArrayXd counts = Eigen::ArrayXd::Zero(input.levels), sums = counts, squares = counts;
  for (Index i = 0; i < mapped.size(); ++i) {
    ++counts[input.codes[i]];
    sums[input.codes[i]] += mapped[i];
  }
  for (Index i = 0; i < mapped.size(); ++i)
    squares[input.codes[i]] += std::pow(mapped[i] - sums[input.codes[i]] / counts[input.codes[i]], 2);
  // Each input's variance is drawn towards the common one by one observation, which keeps it from 0.
  const Eigen::ArrayXd variances = (squares + squares.sum() / counts.sum()) / counts;
  return mean_log_slope - (counts * variances.log()).sum() / counts.sum() / 2;
}

}  // namespace

SortedValues::SortedValues(std::span<const double> values, const RunContext& context)
    : values_(values), order_(values.size()) {
  std::vector<std::pair<double, Code>> sorted(values.size());
  for (Code i = 0; i < std::ssize(values); ++i) sorted[i] = {values[i], i};
  sort_until_stopped(std::span(sorted), context);
  std::ranges::transform(sorted, order_.begin(), [](const auto& entry) { return entry.second; });
  for (size_t parts = 4; spread_ == 0 && parts <= 4 * values.size(); parts *= 2) {
    const double tail = 1 / static_cast<double>(parts);
    spread_ = quantile(1 - tail) - quantile(tail);
  }
  if (spread_ == 0) spread_ = 1;
}

double SortedValues::quantile(double share) const {
  constexpr double kLargest = 1e300;  // Differences stay finite.
  return std::clamp(values_[order_[std::lround(share * static_cast<double>(order_.size() - 1))]], -kLargest,
                    kLargest);
}

Eigen::ArrayXd SortedValues::normal_scores() const {
  using InDoubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  const Index n = std::ssize(order_);
  Eigen::ArrayXd scores(n);
  for (Index first = 0, end = 0; first < n; first = end) {
    while (end < n && values_[order_[end]] == values_[order_[first]]) ++end;
    const double centred_rank = static_cast<double>(first + end - n) / static_cast<double>(n);
    const double score = std::numbers::sqrt2 * boost::math::erf_inv(centred_rank, InDoubles());
    for (Index k = first; k < end; ++k) scores[order_[k]] = score;
  }
  return scores;
}

Eigen::ArrayXd SortedValues::scaled() const {
  const Eigen::Map<const Eigen::ArrayXd> raw(values_.data(), std::ssize(values_));
  return ((raw - quantile(0.5)) / spread_).min(kFarthest).max(-kFarthest);
}

Eigen::ArrayXd SortedValues::tamed(const Coded& input) const {
  const Eigen::ArrayXd plain = scaled();
  Eigen::ArrayXd best = plain;
  double best_normality = normality(plain, 0, input);
  const auto consider = [&](const Eigen::ArrayXd& mapped, double mean_log_slope) {
    const double found = normality(mapped, mean_log_slope, input);
    if (!(found > best_normality)) return;
    best_normality = found;
    best = mapped;
  };
  const Eigen::ArrayXd hypotenuse = (1 + plain.square()).sqrt();
  consider(plain.sign() * (plain.abs() + hypotenuse).log(), -hypotenuse.log().mean());
  if (quantile(0) > 0) {
    const Eigen::Map<const Eigen::ArrayXd> raw(values_.data(), std::ssize(values_));
    const Eigen::ArrayXd logarithm = (raw / spread_).min(kFarthest).max(1 / kFarthest).log();
    consider(logarithm, -logarithm.mean());
  }
  constexpr double kFarthestKept = 6;  // In standard deviations. Beyond it, one value could steer a fit.
  return standardized(standardized(best).min(kFarthestKept).max(-kFarthestKept));
}

/// The symmetric root of the inverse correlations.
Eigen::MatrixXf whitening(const Eigen::MatrixXf& standard) {
  // Keeps copies of a column, and directions that few rows span, from being blown up.
  constexpr double kLeastRidge = 1e-6, kRidgeAtSquare = 0.1;
  constexpr Index kAtOnce = 1024;  // Floats can sum this many products.
  const Index size = standard.rows(), n = standard.cols();
  Table entries = numerics::zeros(size, size);
  Eigen::Map<Eigen::MatrixXd> correlations(entries.values.data(), size, size);
  for (Index first = 0; first < n; first += kAtOnce) {
    const Eigen::MatrixXf some = standard.middleCols(first, smaller(kAtOnce, n - first));
    correlations += (some * some.transpose()).cast<double>() / static_cast<double>(n);
  }
  correlations.diagonal().array() +=
      kLeastRidge + kRidgeAtSquare * std::pow(static_cast<double>(size) / static_cast<double>(n), 2);
  const numerics::Eigensystem axes = numerics::eigensystem(entries);
  Table shrunk = axes.vectors, root = numerics::zeros(size, size);
  for (Index k = 0; k < size; ++k) {
    for (double& entry : shrunk[k]) entry /= std::sqrt(axes.values[k]);
  }
  numerics::multiply(numerics::transposed(axes.vectors), shrunk.values, root.values);
  return Eigen::MatrixXd::Map(root.values.data(), size, size).cast<float>();
}

/// The likelihood of independent Cauchy sources, climbed along its natural gradient (Amari, Cichocki and
/// Yang, 1996): W += rate (I - E[score(s) s']) W, where s = W y. Each term is shrunk by the observation's
/// size, or the largest few would decide.
Eigen::MatrixXf unmixing(const Eigen::MatrixXf& scaled, const RunContext& context) {
  constexpr Index kMostObservations = 3000;
  constexpr int kSteps = 120;
  constexpr float kRate = 0.4F, kLargeSquare = 30;
  constexpr float kMostGain = 1e3;  // An output that is mostly one value would be stretched without end.
  const Index size = scaled.rows(), n = smaller(scaled.cols(), kMostObservations);
  Eigen::MatrixXf some(size, n), found = Eigen::MatrixXf::Identity(size, size), sources, scores, gradient;
  for (Index i = 0; i < n; ++i) some.col(i) = scaled.col(i * scaled.cols() / n);
  for (int step = 0; step < kSteps; ++step) {
    context.throw_if_stopped();
    sources.noalias() = found * some;
    scores = 2 * sources.array() / (1 + sources.array().square());
    const Eigen::VectorXf spreads = (scores.array() * sources.array()).rowwise().mean();
    for (Index i = 0; i < n; ++i)
      scores.col(i) /=
          std::sqrt(1 + sources.col(i).squaredNorm() / (kLargeSquare * static_cast<float>(size)));
    gradient.noalias() = scores * sources.transpose() / static_cast<float>(-n);
    gradient.diagonal() = 1 - spreads.array();
    const Eigen::MatrixXf next = found + kRate / larger(1.0F, gradient.norm()) * gradient * found;
    if (next.cwiseAbs().maxCoeff() > kMostGain) break;
    found = next;
  }
  return found;
}

}  // namespace pirp::estimate

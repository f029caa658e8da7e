#include "host/estimate/network/features.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <boost/math/special_functions/erf.hpp>
#include <numbers>
#include <numeric>

namespace pirp::estimate {
namespace {

/// The products of more numbers would be too many to fit. The hidden layer sees them all.
constexpr Index kMostMultiplied = 20;
/// Rarer categories share the last indicator.
constexpr Index kMostIndicators = 64;

std::vector<Code> rising_order(const std::vector<double>& values) {
  std::vector<std::pair<double, Code>> sorted(values.size());
  for (Code i = 0; i < std::ssize(values); ++i) sorted[i] = {values[i], i};
  std::ranges::sort(sorted);
  std::vector<Code> order(values.size());
  std::ranges::transform(sorted, order.begin(), [](const auto& entry) { return entry.second; });
  return order;
}

/// Ties share their middle rank.
Eigen::ArrayXd normal_scores(const std::vector<double>& values, std::span<const Code> order) {
  using InDoubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  const Index n = std::ssize(order);
  Eigen::ArrayXd scores(n);
  for (Index first = 0, end = 0; first < n; first = end) {
    while (end < n && values[order[end]] == values[order[first]]) ++end;
    const double centred_rank = static_cast<double>(first + end - n) / static_cast<double>(n);
    const double score = std::numbers::sqrt2 * boost::math::erf_inv(centred_rank, InDoubles());
    for (Index k = first; k < end; ++k) scores[order[k]] = score;
  }
  return scores;
}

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

/// The values as they are, or their logarithm, or their inverse hyperbolic sine, whichever is the most normal.
Eigen::ArrayXd tamed(const std::vector<double>& values, std::span<const Code> order, const Coded& input) {
  constexpr double kFarthest = 1e30;  // In spreads. It makes infinities finite, and keeps squares so.
  const auto quantile = [&](double share) {
    return std::clamp(values[order[std::lround(share * static_cast<double>(order.size() - 1))]], -1e300, 1e300);
  };
  const double median = quantile(0.5);
  double spread = 0;
  for (double tail = 0.25; spread == 0 && tail * static_cast<double>(order.size()) > 0.1; tail /= 2)
    spread = quantile(1 - tail) - quantile(tail);
  if (spread == 0) return Eigen::ArrayXd::Zero(std::ssize(values));

  const Eigen::Map<const Eigen::ArrayXd> raw(values.data(), std::ssize(values));
  const Eigen::ArrayXd plain = ((raw - median) / spread).min(kFarthest).max(-kFarthest);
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
    const Eigen::ArrayXd logarithm = (raw / spread).min(kFarthest).max(1 / kFarthest).log();
    consider(logarithm, -logarithm.mean());
  }
  constexpr double kFarthestKept = 6;  // In standard deviations. Beyond it, one value could steer a fit.
  return standardized(standardized(best).min(kFarthestKept).max(-kFarthestKept));
}

/// The symmetric root of the inverse correlations, under which each number stays most like itself.
Eigen::MatrixXf whitening(const Eigen::MatrixXf& standard) {
  // Keeps copies of a column, and directions that few rows span, from being blown up.
  constexpr double kLeastRidge = 1e-6, kRidgeAtSquare = 0.1;
  constexpr Index kAtOnce = 1024;  // Floats can sum this many products.
  const Index size = standard.rows(), n = standard.cols();
  Eigen::MatrixXd correlations = Eigen::MatrixXd::Zero(size, size);
  for (Index first = 0; first < n; first += kAtOnce) {
    const Eigen::MatrixXf some = standard.middleCols(first, smaller(kAtOnce, n - first));
    correlations += (some * some.transpose()).cast<double>() / static_cast<double>(n);
  }
  correlations.diagonal().array() += kLeastRidge + kRidgeAtSquare * std::pow(static_cast<double>(size) / static_cast<double>(n), 2);
  return Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>(correlations).operatorInverseSqrt().cast<float>();
}

}  // namespace

Features::Features(const Sample& sample, const RunContext& context) {
  const Index numbers = std::ranges::count_if(sample.outputs, [](const auto& one) { return one.categories.empty(); });
  standard_.resize(numbers, sample.rows());
  ranks_.resize(numbers, sample.rows());
  for (Index k = 0; const ObservedColumn& column : sample.outputs) {
    context.throw_if_stopped();
    if (!column.categories.empty()) {
      add_indicators(code_jointly({&column, 1}, sample.rows()));
      continue;
    }
    const std::vector<Code> order = rising_order(column.values);
    standard_.row(k) = tamed(column.values, order, sample.input).cast<float>();
    ranks_.row(k++) = normal_scores(column.values, order).cast<float>();
  }
  whitened_.noalias() = whitening(standard_) * standard_;
  if (sample.stratum.levels > 1) add_indicators(sample.stratum);
}

double Features::bytes_for(const Sample& sample) {
  constexpr double kWhilePreparing = 64, kPerOutput = 3 * sizeof(float);
  return static_cast<double>(sample.rows()) * (kWhilePreparing + kPerOutput * static_cast<double>(sample.outputs.size()));
}

void Features::add_indicators(const Coded& coded) {
  std::vector<double> rarity(coded.levels);
  for (const Code code : coded.codes) --rarity[code];
  std::vector<Code> indicator(coded.levels);
  for (Index rank = 0; const Code code : rising_order(rarity))
    indicator[code] = static_cast<Code>(indicators_ + smaller(rank++, kMostIndicators - 1));
  for (Code& code : indicator_of_.emplace_back(coded.codes)) code = indicator[code];
  indicators_ += smaller(coded.levels, kMostIndicators);
}

Index Features::size(Block block) const {
  const Index numbers = standard_.rows(), multiplied = smaller(numbers, kMostMultiplied);
  switch (block) {
    case Block::kLinear:
      return 1 + numbers + indicators_;
    case Block::kProducts:
      return multiplied * (multiplied + 1) / 2;
    case Block::kRadial:
      return numbers + 1;
    default:
      return numbers;
  }
}

/// Each feature has a mean of about 0 and a spread of about 1, so that one step length suits all.
void Features::fill(Block block, Code row, Eigen::Ref<Eigen::VectorXf> into) const {
  constexpr float kOverSpreadOfSquare = std::numbers::sqrt2_v<float> / 2;
  const Index numbers = standard_.rows();
  const auto white = whitened_.col(row);
  switch (block) {
    case Block::kLinear:
      into.setZero();
      into[0] = 1;
      into.segment(1, numbers) = white;
      for (const std::vector<Code>& indicator : indicator_of_) into[1 + numbers + indicator[row]] = 1;
      return;
    case Block::kSquares:
      into = (standard_.col(row).array().square() - 1) * kOverSpreadOfSquare;
      return;
    case Block::kProducts:
      for (Index a = 0, at = 0; a < smaller(numbers, kMostMultiplied); ++a) {
        for (Index b = 0; b < a; ++b) into[at++] = white[a] * white[b];
        into[at++] = (white[a] * white[a] - 1) * kOverSpreadOfSquare;
      }
      return;
    case Block::kRanks:
      into = ranks_.col(row);
      return;
    case Block::kRadial:
      // The score of Student's law, with about as many degrees of freedom as tails that need it have.
      constexpr float kFreedom = 2;
      const float dimension = static_cast<float>(numbers);
      const float stretch = (kFreedom + white.squaredNorm()) / (kFreedom + dimension);
      into.head(numbers) = white / stretch;
      into[numbers] = std::log(stretch) * std::sqrt(dimension / 2);
  }
}

void Features::gather(std::span<const Block> blocks, std::span<const Code> rows, Eigen::MatrixXf& into) const {
  Index height = 0;
  for (const Block block : blocks) height += size(block);
  into.resize(height, std::ssize(rows));
  for (Index i = 0; i < into.cols(); ++i) {
    for (Index top = 0; const Block block : blocks) {
      fill(block, rows[i], into.col(i).segment(top, size(block)));
      top += size(block);
    }
  }
}

}  // namespace pirp::estimate

#include "host/estimate/network/features.hpp"

#include <algorithm>
#include <numbers>

#include "host/estimate/network/transforms.hpp"

namespace pirp::estimate {
namespace {

/// The products of more numbers would be too many to fit, and so would their mixing. The hidden layer sees
/// them all.
constexpr Index kMostMultiplied = 20;
/// Rarer categories share the last indicator.
constexpr Index kMostIndicators = 64;

/// The bumps are centred on these normal scores.
constexpr std::array kBumpCentres = {-1.6F, -0.95F, -0.3F, 0.3F, 0.95F, 1.6F};
/// At this width a slope is steepest at the median and highest at the quartiles, as the score of Cauchy's law
/// is.
constexpr float kBellWidth = 1.5F, kBumpWidth = 1;
constexpr float kStartOfTail = 0.7F;  ///< About the quartile.
// Under the normal law, roughly.
constexpr float kSpreadOfSlope = 0.3F, kMeanOfPeak = 0.55F, kSpreadOfPeak = 0.33F, kMeanOfBump = 0.27F;

/// Its cube is close to a normal curve, and takes no exponential.
auto bell(const auto& scores, float width) { return (1 + (scores * (1 / width)).square()).inverse(); }

}  // namespace

Features::Features(const Sample& sample, const RunContext& context) {
  const Index numbers =
      std::ranges::count_if(sample.outputs, [](const auto& one) { return one.categories.empty(); });
  standard_.resize(numbers, sample.rows());
  scores_.resize(numbers, sample.rows());
  component_scores_.resize(numbers <= kMostMultiplied ? numbers : 0, sample.rows());
  for (Index k = 0; const ObservedColumn& column : sample.outputs) {
    context.throw_if_stopped();
    if (!column.categories.empty()) {
      add_indicators(code_jointly({&column, 1}, sample.rows()));
      continue;
    }
    const SortedValues sorted(column.values, context);
    standard_.row(k) = sorted.tamed(sample.input).cast<float>();
    if (component_scores_.rows() > 0) component_scores_.row(k) = sorted.scaled().cast<float>();
    scores_.row(k++) = sorted.normal_scores().cast<float>();
  }
  if (sample.stratum.levels > 1) add_indicators(sample.stratum);
  whitened_.noalias() = whitening(standard_) * standard_;
  if (component_scores_.rows() > 0)
    component_scores_ = unmixing(component_scores_, context) * component_scores_;
  for (auto component : component_scores_.rowwise()) {
    context.throw_if_stopped();
    const std::vector<double> values(component.begin(), component.end());
    component = SortedValues(values, context).normal_scores().cast<float>();
  }
}

double Features::bytes_for(const Sample& sample) {
  constexpr double kWhilePreparing = 64, kPerOutput = 5 * sizeof(float);
  return static_cast<double>(sample.rows()) *
         (kWhilePreparing + kPerOutput * static_cast<double>(sample.outputs.size()));
}

void Features::add_indicators(const Coded& coded) {
  std::vector<double> rarity(coded.levels);
  for (const Code code : coded.codes) --rarity[code];
  std::vector<Code> indicator(coded.levels);
  const SortedValues sorted(rarity);
  for (Index rank = 0; const Code code : sorted.rising_order())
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
    case Block::kTails:
      return 2 * numbers;
    case Block::kBumps:
      return numbers * std::ssize(kBumpCentres);
    case Block::kComponentSlopes:
    case Block::kComponentPeaks:
      return component_scores_.rows();
    default:
      return numbers;
  }
}

/// Each feature has a mean of about 0 and a spread of about 1, so that one step length suits all.
void Features::fill(Block block, Code row, Eigen::Ref<Eigen::VectorXf> into) const {
  constexpr float kOverSpreadOfSquare = std::numbers::sqrt2_v<float> / 2;
  const Index numbers = standard_.rows();
  const auto white = whitened_.col(row);
  const bool of_components = block == Block::kComponentSlopes || block == Block::kComponentPeaks;
  const auto scores = (of_components ? component_scores_ : scores_).col(row).array();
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
    case Block::kScores:
      into = scores;
      return;
    case Block::kSlopes:
    case Block::kComponentSlopes:
      into = scores * bell(scores, kBellWidth).cube() / kSpreadOfSlope;
      return;
    case Block::kPeaks:
    case Block::kComponentPeaks:
      into = (bell(scores, kBellWidth).cube() - kMeanOfPeak) / kSpreadOfPeak;
      return;
    case Block::kTails:
      into.head(numbers) = (scores - kStartOfTail).max(0).square();
      into.tail(numbers) = (scores + kStartOfTail).min(0).square();
      return;
    case Block::kBumps:
      for (Index top = 0; const float centre : kBumpCentres) {
        into.segment(top, numbers) = (bell(scores - centre, kBumpWidth).cube() - kMeanOfBump) / kSpreadOfPeak;
        top += numbers;
      }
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

void Features::gather(std::span<const Block> blocks, std::span<const Code> rows,
                      Eigen::MatrixXf& into) const {
  constexpr Index kRowsAhead = 8;  // Rows come in random order, so each is a trip to memory.
  const auto prefetch = [&](Code row) {
    for (const Eigen::MatrixXf* source : {&standard_, &whitened_, &scores_, &component_scores_}) {
      __builtin_prefetch(source->data() + row * source->rows());
      __builtin_prefetch(source->data() + (row + 1) * source->rows());
    }
  };
  Index height = 0;
  for (const Block block : blocks) height += size(block);
  into.resize(height, std::ssize(rows));
  for (Index i = 0; i < into.cols(); ++i) {
    if (i + kRowsAhead < into.cols()) prefetch(rows[i + kRowsAhead]);
    for (Index top = 0; const Block block : blocks) {
      fill(block, rows[i], into.col(i).segment(top, size(block)));
      top += size(block);
    }
  }
}

}  // namespace pirp::estimate

#include "host/numerics/tilting.hpp"

#include "common/ascent.hpp"
#include "common/invariant.hpp"
#include "common/newton.hpp"
#include "host/numerics/vectors.hpp"
#include "host/numerics/weights.hpp"

namespace pirp::numerics {
namespace {

/// The quadratic model of log Z holds while the law moves by less than about a standard deviation.
constexpr double kMostDeviationsPerStep = 0.5;
/// Keeps a step finite where all the weight has one cost.
constexpr double kLeastVariance = 1e-300;

}  // namespace

ExponentialTilting::ExponentialTilting(Table excesses, const TiltingRule& rule)
    : excesses_(std::move(excesses)), scales_(excesses_.size()), rule_(rule) {
  for (Index c = 0; c < excesses_.size(); ++c) {
    for (const double excess : excesses_[c]) scales_[c] = larger(scales_[c], std::abs(excess));
  }
}

void ExponentialTilting::weigh(std::span<const double> logs, std::span<const double> multipliers,
                               TiltedWeights& into) const {
  std::vector<double>& tilted = into.weights;
  tilted.assign(logs.begin(), logs.end());
  for (Index c = 0; c < excesses_.size(); ++c) {
    const std::span<const double> excess = excesses_[c];
    for (std::size_t i = 0; i < tilted.size(); ++i) tilted[i] -= multipliers[c] * excess[i];
  }
  const double floor = std::ranges::max(tilted) + RowAscent::kLowestLog;
  for (double& value : tilted) {
    if (value < floor && value > -kInfinity) value = floor;
  }
  into.log_total = normalize_log_weights(tilted);
}

/// 0 if the constraint's conditions hold already.
double ExponentialTilting::newton_step(Index constraint, double multiplier,
                                       std::span<const double> weights) const {
  const std::span<const double> excess = excesses_[constraint];
  long double total = 0;  // Its terms cancel, and it decides whether a prior is feasible.
  double square = 0, magnitude = 0;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const double term = weights[i] * excess[i];
    total += term;
    square += term * excess[i];
    magnitude += std::abs(term);
  }
  const auto mean = static_cast<double>(total);
  const double variance = larger(square - mean * mean, kLeastVariance), deviation = std::sqrt(variance);
  const double scale = scales_[constraint];
  const auto is_negligible = [&](double spent) {
    return spent <= 0 ||
           scale * overspending(spent / scale, magnitude / scale) <= rule_.tolerance * deviation;
  };
  if (is_negligible(mean) && (multiplier == 0 || is_negligible(-mean))) return 0;

  // Where the weight is concentrated the deviation says little, so the multiplier also grows by at most half.
  const double reach = smaller(kMostDeviationsPerStep / deviation, 1 / scale + multiplier / 2);
  return std::clamp(mean / variance, -reach, reach);
}

TiltedWeights ExponentialTilting::tilt(std::span<const double> logs, std::span<double> multipliers,
                                       const RunContext& context) const {
  using Outcome = TiltedWeights::Outcome;
  invariant(!logs.empty() && std::ssize(multipliers) == excesses_.size(), "each budget has a multiplier");
  TiltedWeights found;
  weigh(logs, multipliers, found);
  for (int pass = 0; pass < rule_.most_passes && found.outcome == Outcome::kUnfinished; ++pass) {
    bool moved = false;
    for (Index c = 0; c < excesses_.size(); ++c) {
      const double step = newton_step(c, multipliers[c], found.weights);
      if (step == 0) continue;
      multipliers[c] = larger(0.0, multipliers[c] + step);
      weigh(logs, multipliers, found);
      moved = true;
    }
    if (!moved) {
      found.outcome = Outcome::kWithinBudgets;
    } else if (rule_.most_concentration < 1 && dot(found.weights, found.weights) > rule_.most_concentration) {
      found.outcome = Outcome::kTooConcentrated;
    } else if (context.stopped()) {
      break;
    }
  }
  return found;
}

}  // namespace pirp::numerics

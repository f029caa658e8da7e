// The iteration of Blahut (1972) and Arimoto (1972), which never lowers the information:
//
//     w <- w exp(R - lambda . excess) / Z
//
// Under budgets, lambda holds the least multipliers with which the new weights keep them all.
#include <algorithm>
#include <numeric>

#include "host/numerics/tilting.hpp"
#include "host/numerics/weights.hpp"
#include "solvers/sweeps.hpp"

namespace pirp {
namespace {

/// Notices when rounding, and not the method, holds the gap up.
class StallWatch {
 public:
  bool stalled(double gap, Index sweeps) {
    if (gap < kProgress * best_gap_) {
      best_gap_ = gap;
      best_at_ = sweeps;
    }
    return sweeps > kPatience * best_at_ + kLeastSweeps;
  }

 private:
  /// The gap falls like 1 / sweeps at the slowest, so four times the sweeps should gain far more than 1%.
  static constexpr double kProgress = 0.99;
  static constexpr Index kPatience = 4, kLeastSweeps = 100'000;

  double best_gap_ = kInfinity;
  Index best_at_ = 0;
};

void fused_sweeps(Channel& channel, bool momentum, std::vector<double>& weights, CertificateGate& gate) {
  constexpr double kSecondsBetweenOffers = 2;
  StallWatch watch;
  for (bool stalled = false; !stalled && !gate.finished();) {
    Ascent ascent{.rule = gate.rule, .momentum = momentum, .watched = gate.context.on_iteration != nullptr};
    const Index before = gate.sweeps;
    const bool offers_wanted = gate.context.checkpoint != nullptr || gate.audit;
    const double offer_at = offers_wanted ? gate.context.seconds() + kSecondsBetweenOffers : kInfinity;
    channel.ascend(weights, ascent, [&] {
      gate.sweeps = before + ascent.sweeps;
      gate.report(ascent.lower, ascent.upper);
      gate.context.trace("sweep", ascent.lower, ascent.upper, std::ssize(weights));
      stalled = watch.stalled(ascent.upper - ascent.lower, gate.sweeps);
      return !stalled && !gate.context.stopped() && (ascent.sweeps < 3 || gate.context.seconds() < offer_at);
    });
    gate.sweeps = before + ascent.sweeps;
    stalled = watch.stalled(ascent.upper - ascent.lower, gate.sweeps);
    if (!gate.offer("sweep", swept_prior(weights, ascent)) && gate.best().weights.empty()) return;
  }
}

numerics::ExponentialTilting tilting_for(const Budgets& budgets, Index rows) {
  // A sweep whose multipliers have not settled by then offers nothing, and the next goes on from them.
  constexpr int kMostPasses = 200;
  Table excesses{static_cast<int>(rows)};
  for (int c = 0; c < budgets.count(); ++c) {
    for (Index i = 0; i < rows; ++i) excesses.values.push_back(budgets.barred(i) ? 0 : budgets.excess(c, i));
  }
  return {std::move(excesses), {kMostPasses}};
}

/// Blahut's iteration under costs. The multipliers need every row's score, so this takes two passes.
void priced_sweeps(Channel& channel, const Budgets& budgets, std::vector<double>& weights,
                   CertificateGate& gate) {
  constexpr double kLeastWeight = 1e-300;  // Lets a row that starts with no weight gain some.
  const Index n = std::ssize(weights);
  const numerics::ExponentialTilting tilting = tilting_for(budgets, n);
  const RunContext until_first_offer = gate.context.without_deadline();
  std::vector<double> scores(n), logs(n), multipliers(budgets.count());
  Mixture mixture;
  StallWatch watch;
  do {
    for (Index i = 0; i < n; ++i)
      logs[i] = budgets.barred(i) ? -kInfinity : std::log(larger(weights[i], kLeastWeight)) + scores[i];
    numerics::TiltedWeights tilted =
        tilting.tilt(logs, multipliers, gate.best().weights.empty() ? until_first_offer : gate.context);
    weights = std::move(tilted.weights);
    channel.mix(weights, mixture);
    channel.score(mixture, scores);
    ++gate.sweeps;
    if (tilted.outcome != numerics::TiltedWeights::Outcome::kWithinBudgets) continue;
    Solution found = support_of(weights);
    found.lower = std::inner_product(weights.begin(), weights.end(), scores.begin(), 0.0);
    found.upper = -kInfinity;
    found.multipliers = multipliers;
    const std::vector<double> prices = budgets.prices(multipliers);
    for (Index i = 0; i < n; ++i) found.upper = larger(found.upper, scores[i] - prices[i]);
    gate.offer("sweep", std::move(found));
  } while (!gate.finished() && !watch.stalled(gate.gap(), gate.sweeps));
}

}  // namespace

Solution support_of(std::span<const double> weights) {
  Solution found;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (weights[i] <= 0) continue;
    found.rows.push_back(static_cast<Index>(i));
    found.weights.push_back(weights[i]);
  }
  numerics::normalize_weights(found.weights);
  return found;
}

Solution swept_prior(std::span<const double> weights, const Ascent& ascent) {
  Solution found = support_of(weights);
  found.lower = ascent.lower;
  found.upper = ascent.upper;
  return found;
}

void blahut_arimoto(Channel& channel, const Budgets& budgets, bool momentum, std::vector<double> weights,
                    CertificateGate& gate) {
  if (budgets.any()) {
    priced_sweeps(channel, budgets, weights, gate);
  } else {
    fused_sweeps(channel, momentum, weights, gate);
  }
}

}  // namespace pirp

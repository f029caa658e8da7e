#include <algorithm>
#include <numeric>

#include "common/newton.hpp"
#include "solvers/sweeps.hpp"

namespace pirp {
namespace {

/// Notices when rounding, and not the method, holds the gap up: four times the sweeps without a gain.
class StallWatch {
 public:
  bool stalled(double gap, Index sweeps) {
    if (gap < 0.99 * best_gap_) {
      best_gap_ = gap;
      best_at_ = sweeps;
    }
    return sweeps > 4 * best_at_ + 100'000;
  }

 private:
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
    Solution found = support_of(weights);
    found.lower = ascent.lower;
    found.upper = ascent.upper;
    if (!gate.offer("sweep", std::move(found)) && gate.best().weights.empty()) return;
  }
}

/// Sets weights to the normalised exp(logs - multipliers . excess), with the least multipliers that keep
/// every budget: Newton's method on one multiplier at a time. False if some budget is still overspent.
bool tilt(const Budgets& budgets, std::span<const double> logs, std::vector<double>& multipliers,
          std::vector<double>& weights) {
  const auto n = static_cast<Index>(logs.size());
  const auto weigh = [&] {
    weights = budgets.prices(multipliers);
    for (Index i = 0; i < n; ++i) weights[i] = logs[i] - weights[i];
    const double highest = *std::max_element(weights.begin(), weights.end());
    long double total = 0;
    for (Index i = 0; i < n; ++i) {
      total += weights[i] =
          budgets.barred(i) ? 0 : std::exp(larger(weights[i] - highest, RowAscent::kLowestLog));
    }
    for (double& weight : weights) weight /= static_cast<double>(total);
  };
  weigh();
  bool within = true;
  for (int pass = 0, moved = 1; pass < 200 && moved > 0; ++pass) {
    moved = 0;
    within = true;
    for (int c = 0; c < budgets.count(); ++c) {
      long double mean = 0;
      double square = 0, magnitude = 0;
      for (Index i = 0; i < n; ++i) {
        const double excess = weights[i] == 0 ? 0 : budgets.excess(c, i);
        mean += weights[i] * excess;
        square += weights[i] * excess * excess;
        magnitude += weights[i] * std::abs(excess);
      }
      const auto spent = static_cast<double>(mean);
      if (overspending(spent, magnitude) <= 0 &&
          (multipliers[c] == 0 || overspending(-spent, magnitude) <= 0))
        continue;
      const double reach = 1 + multipliers[c] / 2;
      const double step = std::clamp(spent / larger(square - spent * spent, 1e-300), -reach, reach);
      multipliers[c] = larger(0.0, multipliers[c] + step);
      weigh();
      within = false;
      ++moved;
    }
  }
  return within;
}

/// Blahut's iteration under costs. The multipliers need every row's score, so this takes two passes.
void priced_sweeps(Channel& channel, const Budgets& budgets, std::vector<double>& weights,
                   CertificateGate& gate) {
  const std::size_t n = weights.size();
  std::vector<double> scores(n), logs(n), multipliers(budgets.count());
  Mixture mixture;
  StallWatch watch;
  do {
    for (std::size_t i = 0; i < n; ++i) logs[i] = std::log(larger(weights[i], 1e-300)) + scores[i];
    const bool within = tilt(budgets, logs, multipliers, weights);
    channel.mix(weights, mixture);
    channel.score(mixture, scores);
    ++gate.sweeps;
    if (!within) continue;
    Solution found = support_of(weights);
    found.lower = std::inner_product(weights.begin(), weights.end(), scores.begin(), 0.0);
    found.upper = -kInfinity;
    found.multipliers = multipliers;
    const std::vector<double> prices = budgets.prices(multipliers);
    for (std::size_t i = 0; i < n; ++i) found.upper = larger(found.upper, scores[i] - prices[i]);
    gate.offer("sweep", std::move(found));
  } while (!gate.finished() && !watch.stalled(gate.gap(), gate.sweeps));
}

}  // namespace

Solution support_of(std::span<const double> weights) {
  Solution found;
  const auto total = static_cast<double>(std::accumulate(weights.begin(), weights.end(), 0.0L));
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (weights[i] <= 0) continue;
    found.rows.push_back(static_cast<Index>(i));
    found.weights.push_back(weights[i] / total);
  }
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

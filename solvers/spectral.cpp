// Birgin, Martinez and Raydan's spectral projected gradient (2000), on the simplex.
//
//     w <- projection of w + length * R(w),    length = |dw|^2 / -(dw . dR)
//
// The length is Barzilai and Borwein's (1988), from the last step. Projection sets unused rows to exactly 0,
// so between sweeps the steps need only the rest.
#include <algorithm>
#include <array>
#include <numeric>

#include "host/numerics/weights.hpp"
#include "solvers/newton_room.hpp"
#include "solvers/sweeps.hpp"

namespace pirp {
namespace {

constexpr int kStepsPerSweep = 10;
/// A step that loses information is cut to a quarter, so often at most: by then it is lost in rounding.
constexpr int kMostCuts = 20;
/// The safeguards on the length that the method's proof needs.
constexpr double kLeastLength = 1e-12, kMostLength = 1e6;
/// The rate of convergence is judged from this many sweeps on, and a rate of 0 is believed from this many.
constexpr std::size_t kSweepsToJudge = 3, kSweepsToGiveUp = 100;

/// In extended precision, since the lower bound is such a sum over every row.
double accurate_dot(std::span<const double> a, std::span<const double> b) {
  return static_cast<double>(std::inner_product(a.begin(), a.end(), b.begin(), 0.0L));
}

/// Sets `into` to max(0, w + length * (score - centre) - level), at the level where that sums to 1
/// (Michelot).
void project(std::span<const double> w, std::span<const double> scores, double length, double centre,
             std::span<double> into) {
  double level = -kInfinity;
  for (std::size_t previous = 0;;) {
    double total = 0;
    std::size_t positive = 0;
    for (std::size_t i = 0; i < w.size(); ++i) {
      const double moved = w[i] + length * (scores[i] - centre);
      const bool stays = moved > level;
      total += stays ? moved : 0;
      positive += stays;
    }
    level = larger(level, (total - 1) / static_cast<double>(positive));
    if (std::exchange(previous, positive) == positive) break;
  }
  for (std::size_t i = 0; i < w.size(); ++i)
    into[i] = larger(0.0, w[i] + length * (scores[i] - centre) - level);
  numerics::normalize_weights(into);
}

/// It outlives each choice of survivors.
struct StepMemory {
  double length;
  std::array<double, 8> recent{};  ///< The information may dip, but not below the least of these.
  Index steps = 0;
};

/// A few steps on `rows`. Leaves the mixture of the last weights.
void step_on(Channel& rows, std::vector<double>& w, std::vector<double> scores, Mixture& mixture,
             StepMemory& memory, const CertificateGate& gate) {
  const std::size_t n = w.size();
  std::vector<double> next(n), next_scores(n);

  double information = accurate_dot(w, scores);
  for (int step = 0; step < kStepsPerSweep && !gate.context.stopped(); ++step) {
    memory.recent[memory.steps++ % memory.recent.size()] = information;
    const double floor = *std::min_element(
        memory.recent.begin(), memory.recent.begin() + smaller<Index>(memory.steps, memory.recent.size()));
    project(w, scores, memory.length, information, next);
    for (int cuts = 0;; ++cuts) {
      rows.mix(next, mixture);
      rows.score(mixture, next_scores);
      information = accurate_dot(next, next_scores);
      if (information >= floor - gate.rule.rounding || cuts == kMostCuts) break;
      for (std::size_t i = 0; i < n; ++i) next[i] = w[i] + (next[i] - w[i]) / 4;
    }
    double moved = 0, curved = 0;
    for (std::size_t i = 0; i < n; ++i) {
      moved += (next[i] - w[i]) * (next[i] - w[i]);
      curved += (next[i] - w[i]) * (scores[i] - next_scores[i]);
    }
    const double length = moved / curved;
    memory.length = length > 0 ? std::clamp(length, kLeastLength, kMostLength) : memory.length;
    w.swap(next);
    scores.swap(next_scores);
    if (gate.rule.met(information, *std::max_element(scores.begin(), scores.end()))) return;
  }
}

}  // namespace

void spectral_steps(Channel& channel, std::vector<double>& weights, CertificateGate& gate) {
  std::vector<double> scores(weights.size()), gaps;
  Mixture mixture;
  channel.mix(weights, mixture);
  for (StepMemory memory{accurate_dot(weights, weights)};;) {
    channel.score(mixture, scores);
    ++gate.sweeps;
    Solution found = support_of(weights);
    const double lower = found.lower = accurate_dot(weights, scores);
    const double upper = found.upper = *std::max_element(scores.begin(), scores.end());
    const auto support = static_cast<Index>(found.rows.size());
    // The first prior has every row in it, used or not.
    if (memory.steps > 0 || gate.context.stopped()) gate.offer("spectral", std::move(found));
    if (gate.finished()) return;

    gaps.push_back(smaller(upper - lower, gaps.empty() ? kInfinity : gaps.back()));
    const std::size_t half = gaps.size() / 2;
    const double gain_per_step = std::log(gaps[half - (half > 0)] / gaps.back()) /
                                 (kStepsPerSweep * static_cast<double>(gaps.size() - half));
    const double steps_left = std::log(gaps.back() / gate.rule.allowed_gap(upper)) / gain_per_step;
    const double affordable =
        newton_cost_in_steps(channel.shape(), static_cast<double>(smaller(support, kLargestStart)));
    if (gaps.size() > kSweepsToGiveUp && !(gain_per_step > 0)) return;
    const bool has_successor =
        channel.shape().in_one_piece ||
        newton_fits(channel.shape(), smaller(support, channel.shape().outputs), gate.context);
    if (has_successor && gaps.size() > kSweepsToJudge && !(steps_left < affordable) &&
        4.0 * memory.steps > affordable)
      return;

    std::vector<Index> survivors;
    std::vector<double> some_weights, some_scores;
    for (std::size_t i = 0; i < weights.size(); ++i) {
      if (weights[i] == 0 && scores[i] < lower - (upper - lower)) continue;
      survivors.push_back(static_cast<Index>(i));
      some_weights.push_back(weights[i]);
      some_scores.push_back(scores[i]);
    }
    const std::unique_ptr<Channel> some =
        survivors.size() < weights.size() ? channel.select(survivors) : nullptr;
    step_on(some ? *some : channel, some_weights, std::move(some_scores), mixture, memory, gate);
    for (std::size_t k = 0; k < survivors.size(); ++k) weights[survivors[k]] = some_weights[k];
  }
}

}  // namespace pirp

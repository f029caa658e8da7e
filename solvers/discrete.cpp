// Which method runs when, for a finite set of rows.
#include "solvers/discrete.hpp"

#include <algorithm>
#include <numeric>

#include "solvers/fit.hpp"
#include "solvers/sweeps.hpp"
#include "solvers/working_set.hpp"

namespace pirp {
namespace {

/// One sweep from a smooth prior already gives nearly Jeffreys'.
constexpr Index kWarmSweeps = 4;
/// With more rows than this, a sample of them is solved first.
constexpr Index kManyRows = 16'384, kSampleRows = 4'099;

/// `prior` on all rows, with `share` of its weight spread evenly so that every row can grow.
std::vector<double> smoothed(const Solution& prior, Index rows, double share) {
  std::vector<double> weights(rows, (prior.rows.empty() ? 1 : share) / static_cast<double>(rows));
  for (std::size_t k = 0; k < prior.rows.size(); ++k)
    weights[prior.rows[k]] += (1 - share) * prior.weights[k];
  return weights;
}

/// Evenly spaced quantiles of the weights.
Solution resample(std::span<const double> weights, double count) {
  Solution sample;
  double cumulative = 0.5;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const double hits = std::floor(cumulative += weights[i] * count);
    cumulative -= hits;
    // Ends are where a statistical model's atoms are heaviest.
    if (hits == 0 && i != 0 && i + 1 != weights.size()) continue;
    sample.rows.push_back(static_cast<Index>(i));
    sample.weights.push_back(larger(hits / count, weights[i]));
  }
  return sample;
}

/// One row for each cluster of like rows, with the cluster's weight.
Solution thinned(Channel& channel, const Solution& sample, std::span<const double> weights) {
  const std::unique_ptr<Channel> rows = channel.select(sample.rows);
  Mixture mixture;
  rows->mix(sample.weights, mixture);
  std::vector<double> keys;
  for (Index row : sample.rows) keys.push_back(weights[row]);
  const std::vector<int> stands_for = representatives(*rows, mixture, falling_order(keys), 0.8);
  std::vector<double> gathered(keys.size());
  for (std::size_t k = 0; k < keys.size(); ++k) gathered[stands_for[k]] += sample.weights[k];
  Solution kept = support_of(gathered);
  for (Index& row : kept.rows) row = sample.rows[row];
  return kept;
}

class Plan {
 public:
  Plan(Channel& channel, std::span<const RowConstraint> constraints, Ledger& ledger)
      : channel_(channel), rows_(channel.shape().rows), budgets_(constraints, rows_), ledger_(ledger) {}

  Solution run(Method method, const Solution* start) {
    if (budgets_.any()) offer(budgets_.anchor());
    if (method == Method::kBlahutArimoto) {
      blahut_arimoto(channel_, budgets_, false, smoothed(start ? *start : Solution{}, rows_, 1e-12), ledger_);
    } else {
      if (!ledger_.finished()) run_fastest(start);
      // Whatever stopped the faster methods, sweeps converge.
      if (!ledger_.finished())
        blahut_arimoto(channel_, budgets_, true, smoothed(ledger_.best(), rows_, 1e-3), ledger_);
    }
    Solution found = ledger_.close();
    budgets_.describe(found, channel_);
    return found;
  }

 private:
  /// Certifies a prior that is within the budgets, and returns its gap.
  double offer(Solution prior) {
    const std::unique_ptr<Channel> used = channel_.select(prior.rows);
    Mixture mixture;
    std::vector<double> scores(prior.rows.size());
    used->mix(prior.weights, mixture);
    used->score(mixture, scores);
    prior.lower = std::inner_product(scores.begin(), scores.end(), prior.weights.begin(), 0.0);
    prior.multipliers.assign(budgets_.count(), 0);
    certify(channel_, budgets_, mixture, prior, ledger_);
    return prior.upper - prior.lower;
  }

  void run_fastest(const Solution* start) try {
    if (start != nullptr && static_cast<Index>(start->rows.size()) <= kSampleRows) {
      Solution from{.rows = start->rows, .weights = start->weights, .lower = start->lower};
      for (int c = 0; c < budgets_.count() && !start->multipliers.empty(); ++c) {
        const double multiplier = start->multipliers[budgets_.stated_index(c)] * budgets_.scale(c);
        from.multipliers.push_back(multiplier < kInfinity ? multiplier : 1);
      }
      const double gap = budgets_.any() ? 1e-2 : offer(from);
      if (!ledger_.finished()) working_set_newton(channel_, budgets_, std::move(from), gap, ledger_);
    } else if (rows_ <= kManyRows || !from_sample_of_rows()) {
      from_sweeps();
    }
  } catch (const std::bad_alloc&) {
    // The working set outgrew the memory. Sweeps need none.
  }

  /// On a fine grid, a sample's optimum is nearly the answer. False if the sample shows no such redundancy.
  bool from_sample_of_rows() {
    // The golden ratio's jitter keeps the sample from falling in step with a grid's lines.
    std::vector<Index> sample{0};
    for (Index k = 1; k + 1 < kSampleRows; ++k) {
      const double place =
          static_cast<double>(k) + std::fmod(0.6180339887498949 * static_cast<double>(k * k), 1);
      sample.push_back(
          larger(sample.back() + 1, static_cast<Index>(place / kSampleRows * static_cast<double>(rows_))));
    }
    sample.push_back(rows_ - 1);
    const Control silent = ledger_.control.silent();
    Solution coarse =
        solve_rows(*channel_.select(sample), {}, {larger(ledger_.rule.tolerance, 1e-3)}, silent);
    ledger_.newton_steps += coarse.newton_steps;
    if (static_cast<Index>(coarse.rows.size()) > kSampleRows / 4) return false;
    for (Index& row : coarse.rows) row = sample[row];
    working_set_newton(channel_, budgets_, std::move(coarse), 1e-2, ledger_);
    return true;
  }

  void from_sweeps() {
    std::vector<double> weights = smoothed({}, rows_, 1);
    Ascent ascent{ledger_.rule, true, kWarmSweeps};
    channel_.ascend(weights, ascent, [&] { return !ledger_.control.stopped(); });
    ledger_.sweeps += ascent.sweeps;
    if (ledger_.control.stopped()) return;
    // With nothing to learn, one row is as good as all.
    if (ascent.upper <= ledger_.rule.rounding && !budgets_.any()) offer({.rows = {0}, .weights = {1}});
    if (ledger_.finished()) return;

    // An optimal prior on a line has about 3 exp(capacity) atoms.
    const double wanted = 32 + 8 * std::exp(ascent.lower);
    const Solution sample = resample(weights, smaller<double>(wanted, 2 * kLargestWorkingSet));
    const bool affordable =
        static_cast<Index>(sample.rows.size()) <= kLargestWorkingSet && !ascent.converged();
    Solution start = affordable ? thinned(channel_, sample, weights) : sample;
    double gap = ascent.upper - ascent.lower;
    if (!budgets_.any() && rows_ > kSmallRows && 4 * start.rows.size() > 3 * sample.rows.size()) {
      spectral_steps(channel_, weights, ledger_);
      if (ledger_.finished()) return;
      start = support_of(weights);
      gap = ledger_.gap();
    }
    start.lower = ascent.lower;
    working_set_newton(channel_, budgets_, std::move(start), gap, ledger_);
  }

  Channel& channel_;
  Index rows_;
  Budgets budgets_;
  Ledger& ledger_;
};

}  // namespace

Solution solve_rows(Channel& channel, std::span<const RowConstraint> constraints, const Goal& goal,
                    const Control& control, const Solution* start) {
  if (start != nullptr && (start->rows.empty() || start->rows.back() >= channel.shape().rows))
    start = nullptr;
  Ledger ledger(StopRule::of(goal.tolerance, channel.shape().largest_entropy), control);
  return Plan(channel, constraints, ledger).run(goal.method, start);
}

}  // namespace pirp

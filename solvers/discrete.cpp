// Which method runs when, for a finite set of rows.
#include "solvers/discrete.hpp"

#include <algorithm>
#include <deque>
#include <numbers>
#include <numeric>
#include <optional>

#include "solvers/audit.hpp"
#include "solvers/best_multipliers.hpp"
#include "solvers/fit.hpp"
#include "solvers/matrix_free.hpp"
#include "solvers/newton_room.hpp"
#include "solvers/sweeps.hpp"
#include "solvers/working_set.hpp"

namespace pirp {
namespace {

/// One sweep from a smooth prior already gives nearly Jeffreys'.
constexpr Index kWarmSweeps = 4;
/// Before steps that never form K, since sweeps gain as fast as those at first, and cost less.
constexpr Index kSweepsBeforeProducts = 20;
/// An optimal prior has a few atoms for each of the exp(I) states that the data tell apart.
constexpr double kAtomsPerState = 8;
constexpr double kQuickSupport = 400;
/// With more rows than this, a sample of them is solved first.
constexpr Index kManyRows = 16'384, kSampleRows = 4'099;
/// Of the weight, when sweeps go on from a prior: enough for a row that it lacks to come back soon.
constexpr double kShareForOthers = 1e-3;
/// Plain Blahut-Arimoto keeps its start as it is given, but for enough to keep each logarithm finite.
constexpr double kTraceForOthers = 1e-12;
/// Rows of a start whose cosine under K is above this belong to one atom.
constexpr double kSameAtomCosine = 0.8;
/// Rows are mostly unlike if thinning a sample of them leaves more than this share.
constexpr double kMostlyUnlike = 0.75;
/// A sample of rows only has to show where the atoms are.
constexpr double kSampleTolerance = 1e-3;
/// What a start's gap is taken for where it has not been measured. It sets how tight the first fit is.
constexpr double kAssumedGap = 1e-2;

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
Solution thinned(Channel& channel, const Solution& sample, std::span<const double> weights,
                 const RunContext& context) {
  const std::unique_ptr<Channel> rows = rows_for_newton(channel, sample.rows, context);
  Mixture mixture;
  rows->mix(sample.weights, mixture);
  std::vector<double> keys;
  for (Index row : sample.rows) keys.push_back(weights[row]);
  const std::vector<int> stands_for = representatives(*rows, mixture, falling_order(keys), kSameAtomCosine);
  std::vector<double> gathered(keys.size());
  for (std::size_t k = 0; k < keys.size(); ++k) gathered[stands_for[k]] += sample.weights[k];
  Solution kept = support_of(gathered);
  for (Index& row : kept.rows) row = sample.rows[row];
  return kept;
}

/// One problem, from its start to its answer. Its working set, if it gets one, is run by the caller.
class Strategy {
 public:
  Strategy(Channel& channel, std::span<const RowConstraint> constraints, const Goal& goal,
           const RunContext& context)
      : channel_(channel),
        rows_(channel.shape().rows),
        method_(goal.method),
        budgets_(constraints, rows_),
        gate_(StopRule::of(goal.tolerance, channel.shape().largest_entropy), context) {
    budgets_.bar_unaffordable_rows();
    if (!channel.needs_audit()) return;
    gate_.audit = [this](const Solution& prior) {
      return audit_prior(channel_, prior, budgets_.prices(prior.multipliers));
    };
  }
  Strategy(const Strategy&) = delete;
  Strategy& operator=(const Strategy&) = delete;

  std::optional<WorkingSet> search;

  void begin(const Solution* start) {
    if (start != nullptr && (start->rows.empty() || start->rows.back() >= rows_)) start = nullptr;
    if (method_ == Method::kBlahutArimoto) {
      sweep_from(start != nullptr ? *start : Solution{}, kTraceForOthers);
    } else if (start != nullptr && std::ssize(start->rows) <= kSampleRows) {
      from_start(*start);
    } else if (start != nullptr && !budgets_.any()) {
      from_sweeps(smoothed(*start, rows_, kShareForOthers));
    } else if (rows_ <= kManyRows || may_have_huge_support() || !from_sample_of_rows()) {
      from_sweeps(smoothed({}, rows_, 1));
    }
  }

  /// Whether it can end without more work. After a stop, even the warm-up's prior will do.
  bool settle() {
    if (warm_up_ && gate_.best().weights.empty() && gate_.context.stopped()) gate_.offer("sweep", *warm_up_);
    return gate_.finished();
  }

  Solution finish() {
    search.reset();
    // Whatever stopped the faster methods, sweeps converge.
    try {
      if (budgets_.count() > 1 && !settle() && !gate_.best().weights.empty()) offer(gate_.best());
      if (method_ == Method::kAuto && !settle()) sweep_from(gate_.best(), kShareForOthers);
    } catch (const Stopped&) {
      if (!settle()) throw;
    }
    Solution found = gate_.close();
    budgets_.describe(found, channel_);
    return found;
  }

 private:
  /// Certifies a prior that is within the budgets, and returns its gap.
  double offer(Solution prior) {
    const std::unique_ptr<Channel> used = channel_.select_on_host(prior.rows);
    Mixture mixture;
    std::vector<double> scores(prior.rows.size());
    used->mix(prior.weights, mixture);
    used->score(mixture, scores);
    prior.lower = std::inner_product(scores.begin(), scores.end(), prior.weights.begin(), 0.0);
    prior.multipliers.assign(budgets_.count(), 0);
    if (budgets_.count() > 1) {
      scores.resize(rows_);
      channel_.score(mixture, scores);
      prior.multipliers = best_multipliers(budgets_, scores);
    }
    prior.upper = channel_.scan(mixture, budgets_.prices(prior.multipliers), kInfinity).upper;
    ++gate_.sweeps;
    gate_.offer("start", prior);
    return prior.upper - prior.lower;
  }

  void sweep_from(const Solution& start, double spread) {
    std::vector<double> weights = smoothed(start, rows_, spread);
    if (budgets_.any()) offer(budgets_.anchor());
    if (!gate_.finished())
      blahut_arimoto(channel_, budgets_, method_ == Method::kAuto, std::move(weights), gate_);
  }

  void from_start(const Solution& start) {
    Solution from{.rows = start.rows, .weights = start.weights, .lower = start.lower};
    for (int c = 0; c < budgets_.count() && !start.multipliers.empty(); ++c) {
      const double multiplier = start.multipliers[budgets_.stated_index(c)] * budgets_.scale(c);
      from.multipliers.push_back(multiplier < kInfinity ? multiplier : 1);
    }
    const double gap = budgets_.any() ? kAssumedGap : offer(from);
    if (!gate_.finished()) search.emplace(channel_, budgets_, from, gap, gate_);
  }

  /// The atoms are also told apart by what S says, which is at most the logarithm of this.
  [[nodiscard]] double group_count() const {
    return static_cast<double>(larger<Index>(1, channel_.shape().columns - channel_.shape().outputs));
  }

  /// Rows that are a few lone cells are seldom alike, so many of them may keep weight.
  [[nodiscard]] bool may_have_huge_support(double information = kInfinity) const {
    const Shape& shape = channel_.shape();
    const double support = smaller(static_cast<double>(smaller(rows_, shape.outputs)),
                                   kAtomsPerState * std::exp(information) * group_count());
    // Products would begin on all rows, while a support this small is factored in a few milliseconds.
    if (support <= kQuickSupport) return false;
    return shape.scattered && matrix_free_pays_off(shape, support, gate_.context);
  }

  /// On a fine grid, a sample's optimum is nearly the answer. False if the sample shows no such redundancy.
  bool from_sample_of_rows() {
    // The golden ratio's jitter keeps the sample from falling in step with a grid's lines.
    std::vector<Index> sample{0};
    for (Index k = 1; k + 1 < kSampleRows; ++k) {
      const double place =
          static_cast<double>(k) + std::fmod((std::numbers::phi - 1) * static_cast<double>(k * k), 1);
      sample.push_back(
          larger(sample.back() + 1, static_cast<Index>(place / kSampleRows * static_cast<double>(rows_))));
    }
    sample.push_back(rows_ - 1);
    const RunContext auxiliary = gate_.context.for_auxiliary_solve();
    Solution coarse =
        solve_rows(*channel_.select(sample), {}, {larger(gate_.rule.tolerance, kSampleTolerance)}, auxiliary);
    gate_.newton_steps += coarse.newton_steps;
    if (static_cast<Index>(coarse.rows.size()) > kSampleRows / 4) return false;
    for (Index& row : coarse.rows) row = sample[row];
    search.emplace(channel_, budgets_, coarse, kAssumedGap, gate_);
    return true;
  }

  /// Fewer quantiles than are wanted, where memory is too short for their K.
  [[nodiscard]] Solution sample_that_fits(std::span<const double> weights, double wanted) const {
    for (;; wanted /= 2) {
      Solution sample = resample(weights, wanted);
      if (newton_fits(channel_, sample.rows, gate_.context)) return sample;
    }
  }

  /// A row for each cluster, from ever larger samples of the weights, and whether even the largest sample
  /// was mostly of unlike rows.
  std::pair<Solution, bool> clusters(std::span<const double> weights, const Ascent& ascent) {
    const double fewest = 32 + kAtomsPerState * std::exp(ascent.lower);
    const double most = fewest * group_count();
    Solution start;
    bool unlike = true;
    for (double wanted = fewest;
         unlike && wanted < smaller<double>(4 * most, kLargestWorkingSet) && !ascent.converged();
         wanted *= 4) {
      const Solution sample = sample_that_fits(weights, wanted);
      start = thinned(channel_, sample, weights, gate_.context);
      unlike =
          static_cast<double>(start.rows.size()) > kMostlyUnlike * static_cast<double>(sample.rows.size());
      if (wanted > 2.0 * static_cast<double>(rows_)) break;
    }
    return {std::move(start), unlike};
  }

  /// For rows that are mostly unlike. Each method gives way once the next looks cheaper.
  void step_without_hessian(std::vector<double>& weights, bool is_huge) {
    if (!is_huge) {
      spectral_steps(channel_, weights, gate_);
      const auto support =
          static_cast<double>(std::ranges::count_if(weights, [](double w) { return w > 0; }));
      if (gate_.finished() || support <= kLargestStart ||
          !matrix_free_pays_off(channel_.shape(), support, gate_.context))
        return;
    }
    matrix_free_steps(channel_, budgets_, weights, gate_);
  }

  void from_sweeps(std::vector<double> weights) {
    Ascent ascent{gate_.rule, true, may_have_huge_support() ? kSweepsBeforeProducts : kWarmSweeps};
    channel_.ascend(weights, ascent, [&] { return !gate_.context.stopped(); });
    gate_.sweeps += ascent.sweeps;
    gate_.context.trace("warm-up", ascent.lower, ascent.upper, rows_);
    if (!budgets_.any()) warm_up_ = swept_prior(weights, ascent);
    if (gate_.context.stopped()) return;
    // With nothing to learn, one row is as good as all.
    if (ascent.upper <= gate_.rule.rounding && !budgets_.any()) offer({.rows = {0}, .weights = {1}});
    if (gate_.finished()) return;

    const bool is_huge = may_have_huge_support(ascent.lower);
    auto [start, unlike] = is_huge ? std::pair(Solution{}, true) : clusters(weights, ascent);
    double gap = ascent.upper - ascent.lower;
    if (is_huge || (unlike && !budgets_.any() && rows_ > kSmallRows)) {
      step_without_hessian(weights, is_huge);
      if (gate_.finished()) return;
      start = support_of(weights);
      if (smaller<Index>(std::ssize(start.rows), 2 * channel_.shape().band) > kLargestStart)
        start = thinned(channel_, sample_that_fits(weights, 2 * kLargestStart), weights, gate_.context);
      if (!gate_.best().weights.empty()) gap = gate_.gap();
    } else if (start.rows.empty()) {
      start = support_of(weights);
    }
    start.lower = ascent.lower;
    search.emplace(channel_, budgets_, start, gap, gate_);
  }

  Channel& channel_;
  Index rows_;
  Method method_;
  Budgets budgets_;
  CertificateGate gate_;
  std::optional<Solution> warm_up_;  ///< It has every row in it, so it is offered only for want of another.
};

}  // namespace

std::vector<Solution> solve_together(Channel& channel, std::span<const std::vector<RowConstraint>> problems,
                                     const Goal& goal, const RunContext& context, const Solution* start) {
  std::deque<Strategy> strategies;
  for (const std::vector<RowConstraint>& constraints : problems)
    strategies.emplace_back(channel, constraints, goal, context);
  try {
    std::vector<WorkingSet*> searches;
    for (Strategy& strategy : strategies) {
      strategy.begin(start);
      if (strategy.search) searches.push_back(&*strategy.search);
    }
    WorkingSet::run(channel, searches);
  } catch (const Stopped&) {
    if (!std::ranges::all_of(strategies, &Strategy::settle)) throw;
  } catch (const CardFull&) {
    throw;  // The host can do better than the card's sweeps alone.
  } catch (const std::bad_alloc&) {
    // The system refused a working set its memory, as under ulimit. Sweeps need none.
    if (goal.method == Method::kBlahutArimoto) throw;
  }
  std::vector<Solution> found(strategies.size());
  std::transform(strategies.begin(), strategies.end(), found.begin(),
                 [](Strategy& strategy) { return strategy.finish(); });
  return found;
}

Solution solve_rows(Channel& channel, const std::vector<RowConstraint>& constraints, const Goal& goal,
                    const RunContext& context, const Solution* start) {
  return std::move(solve_together(channel, {&constraints, 1}, goal, context, start)[0]);
}

}  // namespace pirp

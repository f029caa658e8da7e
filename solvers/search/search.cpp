// An exchange method on sampled columns. Each round draws fresh data sets from the atoms, and then:
//
//     moves the atoms and their weights up the information,
//     solves for the weights as on any channel,
//     climbs R from many starts, and takes in the summits that stand above the information.
//
// The draws double whenever the atoms stop multiplying. On fixed columns the capacity is biased upwards, and
// the information of their best prior on fresh data is not, so the gap between the two holds what the noise
// cost (Mak, Morton and Wood 1999).
#include "solvers/search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "common/backend_pool.hpp"
#include "solvers/gate.hpp"
#include "solvers/points.hpp"
#include "solvers/search/exchange.hpp"
#include "solvers/search/starts.hpp"
#include "solvers/tiled.hpp"

namespace pirp {
namespace search {
namespace {

constexpr Index kMostAtoms = 12'000, kMostColumns = 1 << 25;
constexpr int kMostRounds = 80, kMostExchanges = 8;
/// From each atom at first, and from all of them. Fewer than the last could seem polished by chance.
constexpr Index kFirstDraws = 32, kFirstColumns = 2048, kLeastLastColumns = 1 << 14;
/// Atoms that multiply by more than this in a round are far from done, and more draws would be wasted.
constexpr double kStillGrowing = 1.12;
/// Of the rows that are left out at first, and of the log-likelihoods, at the usual tolerance.
constexpr double kDepth = 13, kAccuracy = 0.01;
/// Where fresh data disagree with the columns, those gain so much depth, and as much accuracy in logarithms.
constexpr double kStricter = 1;

// The rest are shares of the allowed gap.
/// What a round may gain on fresh columns, if the prior is to count as polished: it then loses about a third
/// of that. While a pass has few cells, more polish is cheap.
constexpr double kPolishedGain = 0.3, kCheaplyPolishedGain = 0.1, kFewCells = 4e6;
/// The gap on the columns themselves. The rest is for their noise.
constexpr double kGapOnColumns = 0.7;
constexpr double kStandardError = 1 / kStandardErrorsInGap, kIntegrationError = 0.25;
/// With so large an error on the most nodes, a search would take long to find nothing.
constexpr double kHopelessError = 4;

class Search {
 public:
  Search(SampledModel& model, const Goal& goal, std::uint64_t seed, const RunContext& context)
      : model_(model),
        goal_(goal),
        context_(context),
        seed_(seed),
        random_(seed),
        state_{.prices = {model.constraints}} {}

  SearchSolution run(const Solution* start) {
    try {
      begin(start);
      for (int round = 1; why_stalled_.empty() && !context_.stopped(); ++round) {
        if (take_round()) return std::move(*best_);
        if (round == kMostRounds)
          why_stalled_ = fmt::format("The search has not settled after {} rounds.", round);
      }
      if (!searched_) context_.throw_if_stopped();
      record(kStandardError, random_());
    } catch (const Stopped&) {
      if (!best_) throw;
    }
    best_->verdict = context_.stop_reason().value_or(Shortfall::kStalled);
    if (!context_.stopped()) best_->why_stalled = why_stalled_;
    return std::move(*best_);
  }

 private:
  [[nodiscard]] double allowed() const { return allowed_search_gap(goal_.tolerance, state_.information); }
  [[nodiscard]] WantedError share_of_gap(double share) const {
    return share_of_search_gap(share, goal_.tolerance);
  }

  void begin(const Solution* start) {
    DiscreteMeasure& atoms = state_.atoms;
    atoms = {{static_cast<int>(model_.domain.axes.size())}};
    for (Index i = 0;
         start != nullptr && start->points.width == atoms.points.width && i < start->points.size(); ++i) {
      if (is_possible(model_.domain, start->points[i])) atoms.add(start->points[i], start->weights[i]);
    }
    if (atoms.size() == 0) atoms = spread_atoms(model_, random_, context_);
    atoms.normalize();
    state_.cheapest = cheapest_points(model_.domain, model_.constraints, atoms.points);
    // A few atoms show what the nodes must be, and the last estimate checks them on all.
    constexpr Index kTriedAtoms = 12;
    DiscreteMeasure some = atoms.selected(row_range(0, smaller(kTriedAtoms, atoms.size())));
    some.normalize();
    const NodeLevel nodes =
        sufficient_level(some, share_of_gap(kIntegrationError), {model_, 0, random_(), context_});
    if (nodes.excess * kIntegrationError > kHopelessError) model_.refuse_nodes();
    level_ = nodes.level;
    draws_ =
        larger(kFirstDraws,
               static_cast<Index>(std::bit_floor(static_cast<std::size_t>(kFirstColumns / atoms.size()))));
  }

  [[nodiscard]] ColumnSettings settings() {
    const double strictness = strictness_ + larger(0.0, std::log(kSearchTolerance / goal_.tolerance));
    // Where the data say little, log-likelihoods differ by about the root of the information.
    const double scale = std::sqrt(std::clamp(state_.information, 1e-6, 1.0));
    return {static_cast<int>(draws_), level_, meets_all_atoms_ ? kInfinity : kDepth + 2 * strictness,
            kAccuracy * scale * std::exp(-strictness), random_()};
  }

  /// True once there is a result to give.
  bool take_round() {
    Exchange exchange(model_, settings(), goal_, random_, context_, state_);
    const double gain = exchange.move_atoms(false);
    const double polished = exchange.cells() <= kFewCells ? kCheaplyPolishedGain : kPolishedGain;
    const bool is_quiet = gain <= polished * allowed();
    const bool is_polished = is_quiet && draws_ * state_.atoms.size() >= least_last_columns();
    if (is_polished) exchange.move_atoms(true);
    Table summits = search(exchange);
    // Fresh columns would have summits of their own, so the last ones are taken in on these.
    for (int more = 0; is_polished && !is_closed() && more < kMostExchanges && !context_.stopped(); ++more) {
      exchange.take_in(summits);
      exchange.move_atoms(true);
      summits = search(exchange);
    }
    if (context_.stopped()) return false;
    if (is_polished && is_closed() && conclude(exchange, summits)) {
      if (context_.on_channel) context_.on_channel(*exchange.channel(best_->points));
      return true;
    }
    leave_result_for_stop();

    const bool is_growing =
        static_cast<double>(state_.atoms.size()) >
        kStillGrowing * static_cast<double>(std::exchange(last_count_, state_.atoms.size()));
    exchange.take_in(summits);
    if (!is_growing && !std::exchange(lacks_atoms_, false)) draws_ *= 2;
    while (is_quiet && draws_ * last_count_ < least_last_columns()) draws_ *= 2;
    stall_if_too_large();
    return false;
  }

  Table search(Exchange& exchange) {
    Table summits = exchange.find_summits();
    const double lower = state_.information, upper = lower + state_.gap;
    context_.trace("search", lower, upper, state_.atoms.size());
    if (context_.on_progress) context_.on_progress({lower, upper, state_.passes, context_.seconds()});
    // A search that was cut short has seen less than the one before.
    if (!context_.stopped() || !searched_) searched_ = state_;
    return summits;
  }

  /// An outcome so rare that no column shows it must be worth less than the gap.
  [[nodiscard]] Index least_last_columns() const {
    return static_cast<Index>(std::clamp<double>(1 / allowed(), kLeastLastColumns, kMostColumns / 4.0));
  }

  [[nodiscard]] bool is_closed() const { return state_.gap <= kGapOnColumns * allowed(); }

  void stall_if_too_large() {
    const Index budget = context_.backends->memory_budget(context_.backends->host());
    const Index atoms = state_.atoms.size(), columns = atoms * draws_;
    if (atoms > kMostAtoms) {
      why_stalled_ = fmt::format(
          "The prior needs over {} atoms. Narrow the ranges, or take the continuous prior from limit.",
          kMostAtoms);
    } else if (columns > kMostColumns) {
      why_stalled_ = fmt::format("The tolerance needs over {} data sets at once. Raise tol.", kMostColumns);
    } else if (SampledColumns::least_bytes(atoms, draws_) > budget) {
      why_stalled_ =
          "The tolerance needs more atoms or data sets than fit in memory. Raise the memory limit, or tol.";
    }
  }

  /// Estimates the last prior that was searched around, to this share of the allowed gap.
  EstimatedInformation record(double share, std::uint64_t seed) {
    const DiscreteMeasure& atoms = searched_->atoms;
    const EstimatedInformation found =
        estimate_information(atoms, share_of_gap(share), {model_, level_, seed, context_});
    std::vector<Index> order = row_range(0, atoms.size());
    std::ranges::sort(order, [&](Index a, Index b) {
      return std::ranges::lexicographical_compare(atoms.points[a], atoms.points[b]);
    });
    const DiscreteMeasure sorted = atoms.selected(order);
    Solution solution{.points = sorted.points,
                      .weights = sorted.weights,
                      .multipliers = searched_->prices.multipliers,
                      .lower = larger(0.0, found.mean),
                      .sweeps = state_.passes,
                      .newton_steps = state_.newton_steps};
    // Where the columns happened to understate the information, they understate R too.
    solution.upper = larger(searched_->information, solution.lower) + searched_->gap;
    best_ = {with_mean_costs(std::move(solution), model_.constraints), found.standard_error,
             found.integration_error};
    recorded_at_ = context_.seconds();
    if (context_.on_improvement) context_.on_improvement(*best_);
    return found;
  }

  /// It draws on a seed of its own, so that the clock changes nothing else.
  void leave_result_for_stop() {
    constexpr double kLeastSeconds = 0.3, kShareOfRun = 0.2;
    if (context_.seconds() > recorded_at_ + larger(kLeastSeconds, kShareOfRun * recorded_at_))
      record(kInfinity, child_seed(seed_, state_.passes));
  }

  /// Makes the result, unless fresh data show that more work is needed.
  bool conclude(const Exchange& exchange, Table& summits) {
    const bool has_far_outcomes = record(kStandardError, random_()).has_far_outcomes;
    if (context_.stopped()) return false;
    const double allowed = allowed_search_gap(goal_.tolerance, best_->lower);
    if (has_far_outcomes && !std::exchange(meets_all_atoms_, true)) return false;
    if (best_->integration_error > kIntegrationError * allowed && has_level(model_, level_ + 1)) {
      ++level_;
      return false;
    }
    if (best_->standard_error > kStandardError * allowed)
      why_stalled_ = "The standard error needs too many data sets. Raise tol.";
    const double doubt = std::max(
        {best_->upper - best_->lower, best_->standard_error / kStandardError, best_->integration_error});
    best_->verdict = CertificateGate::judge(doubt, allowed);
    if (best_->integration_error > allowed) return true;
    if (best_->verdict.converged()) {
      lacks_atoms_ = add_uncovered(exchange, summits) > 0;
      return !lacks_atoms_;
    }
    strictness_ += kStricter;
    return false;
  }

  /// The columns cannot show what a point makes that no atom does. So some points are tried on their own
  /// data.
  Index add_uncovered(const Exchange& exchange, Table& summits) {
    constexpr Index kPoints = 48, kDraws = 256;
    // So few draws may all miss a rare outcome, which then shows in no standard error.
    constexpr double kSignificant = 6, kRareOutcomes = 16.0 / kDraws;
    // Where a share of the domain is far from all atoms, about that share of a nat is lost.
    constexpr double kScreenedPerTolerance = 5, kMostScreened = 1 << 16;
    const Index screened =
        larger(2 * state_.atoms.size(),
               static_cast<Index>(smaller(kScreenedPerTolerance / goal_.tolerance, kMostScreened)));
    Table points = fresh_starts(model_.domain, kPoints, random_);
    const Table strangers = exchange.strangers(fresh_starts(model_.domain, screened, random_));
    for (Index i = 0; i < smaller(strangers.size(), larger(kPoints, state_.atoms.size())); ++i)
      points.push_back(strangers[i]);
    const std::vector<Estimate> scores =
        estimate_scores(state_.atoms, points, kDraws, {model_, level_, random_(), context_});
    const Index before = summits.size();
    for (Index i = 0; i < points.size(); ++i) {
      const double sure = scores[i].mean - kSignificant * scores[i].standard_error - state_.prices(points[i]);
      if (sure > best_->upper + allowed() + kRareOutcomes) summits.push_back(points[i]);
    }
    return summits.size() - before;
  }

  SampledModel& model_;
  Goal goal_;
  const RunContext& context_;
  std::uint64_t seed_;
  Random random_;

  SearchState state_;
  Index draws_ = kFirstDraws, last_count_ = 0;
  int level_ = 0;
  double strictness_ = 0;
  bool meets_all_atoms_ = false;  ///< Every data set does, and not just its neighbours.
  bool lacks_atoms_ = false;      ///< The last test of points on their own data found some.

  std::optional<SearchState> searched_;
  std::optional<SearchSolution> best_;
  double recorded_at_ = 0;
  std::string why_stalled_;
};

}  // namespace
}  // namespace search

double allowed_search_gap(double tolerance, double information) {
  constexpr double kLeastInformation = 1e-3;
  return tolerance * std::clamp(information, kLeastInformation, 1.0);
}

SearchSolution solve_by_search(search::SampledModel& model, const Goal& goal, std::uint64_t seed,
                               const RunContext& context, const Solution* start) {
  return search::Search(model, goal, seed, context).run(start);
}

}  // namespace pirp

#include "solvers/search/exchange.hpp"

#include <algorithm>

#include "solvers/discrete.hpp"
#include "solvers/points.hpp"
#include "solvers/search.hpp"
#include "solvers/search/starts.hpp"
#include "solvers/tiled.hpp"

namespace pirp::search {
namespace {

/// In standard errors: new atoms are this far from one another, and two that come this close are one.
constexpr double kNewSpacing = 1.2, kMergeDistance = 0.35;
/// Shares of the mean weight: of a new atom at most, and of one that is dropped unless its R would bring it
/// back.
constexpr double kNewWeight = 0.1, kLightWeight = 0.01;
constexpr int kSteps = 30, kStepsAfterMerging = 10, kClimbingSteps = 12;
/// Of starts that owe nothing to the atoms, beside one for every two atoms; and the least of those near
/// atoms.
constexpr Index kFreshStarts = 32, kLeastNearStarts = 24;

constexpr Index kFewAtoms = 64;
/// With so many draws from each atom, the climbs begin on fewer.
constexpr int kManyDraws = 512, kFewerDraws = 128;
/// Less may all come from outcomes that the fewer draws miss.
constexpr double kFaintInformation = 0.01;

// Shares of the allowed gap.
/// Less is not worth more steps of an ascent, or of a climb.
constexpr double kLeastGain = 0.002, kLeastClimb = 0.03;
/// An R that stands lower above the information needs no more weight, and no atom.
constexpr double kHarmlessExcess = 0.3;
constexpr double kGapOfWeights = 0.2;

Table absent_cheapest(const SearchState& state) {
  Table absent{state.cheapest.width};
  for (Index i = 0; i < state.cheapest.size(); ++i) {
    const auto is_it = [&](Index atom) {
      return std::ranges::equal(state.atoms.points[atom], state.cheapest[i]);
    };
    if (std::ranges::none_of(row_range(0, state.atoms.size()), is_it)) absent.push_back(state.cheapest[i]);
  }
  return absent;
}

const DiscreteMeasure& with_cheapest(SearchState& state) {
  const double lightest = std::ranges::min(state.atoms.weights);
  const Table absent = absent_cheapest(state);
  for (Index i = 0; i < absent.size(); ++i) state.atoms.add(absent[i], lightest);
  state.atoms.normalize();
  return state.atoms;
}

}  // namespace

Exchange::Exchange(SampledModel& model, const ColumnSettings& settings, const Goal& goal, Random& random,
                   const RunContext& context, SearchState& state)
    : model_(model),
      settings_(settings),
      goal_(goal),
      random_(random),
      context_(context),
      state_(state),
      atoms_(state.atoms),
      columns_(model, with_cheapest(state), settings, context, state.passes),
      around_(columns_.own_neighbourhood()),
      metrics_(LocalMetric::at(atoms_.points, model, columns_.simulator(), random(), context)) {}

double Exchange::allowed() const { return allowed_search_gap(goal_.tolerance, state_.information); }

Ascended Exchange::ascend(int steps, double most_excess) {
  Ascended found = ascend_jointly(columns_, around_, metrics_, state_.prices,
                                  {steps, kLeastGain * allowed(), most_excess}, context_, atoms_);
  state_.information = found.information.value_or(state_.information);
  return found;
}

double Exchange::move_atoms(bool closes) {
  // An ascent needs multipliers, and its gain means something only from within the budgets.
  if (!model_.constraints.empty()) weigh(goal_.tolerance);
  const double most_excess = closes ? kHarmlessExcess * allowed() : kInfinity;
  const Ascended found = ascend(kSteps, most_excess);
  const Index before = atoms_.size();
  thin(found.excesses);
  around_.unite(columns_.neighbourhood(atoms_.points));
  metrics_ = LocalMetric::at(atoms_.points, model_, columns_.simulator(), random_(), context_);
  if (closes && atoms_.size() < before) ascend(kStepsAfterMerging, most_excess);
  if (!model_.constraints.empty()) {
    add_atoms(absent_cheapest(state_), std::ranges::min(atoms_.weights));
    weigh(goal_.tolerance);
  }
  return found.gain;
}

void Exchange::thin(std::span<const double> excesses) {
  std::vector<Index> kept;
  for (Index i = 0; i < atoms_.size(); ++i) {
    // Under a budget, dear atoms are light and yet needed.
    const bool is_light =
        atoms_.weights[i] * static_cast<double>(atoms_.size()) < kLightWeight && model_.constraints.empty();
    if (!is_light || excesses[i] >= 0) kept.push_back(i);
  }
  atoms_ = atoms_.selected(kept);
  atoms_.normalize();
  keep_only(kept);
  // Merging costs about the fourth power of the distance.
  const double distance = kMergeDistance * std::pow(smaller(1.0, goal_.tolerance / kSearchTolerance), 0.25);
  keep_only(merge_close(columns_.simulator(), atoms_, distance, random_(), context_));
}

void Exchange::weigh(double tolerance) {
  const PointCosts costs(atoms_.points, model_.constraints);
  const Solution start{.rows = row_range(0, atoms_.size()),
                       .weights = atoms_.weights,
                       .multipliers = state_.prices.multipliers};
  const Solution found =
      solve_rows(*columns_.channel(atoms_.points, around_), costs.constraints,
                 {kGapOfWeights * tolerance, goal_.method}, context_.for_auxiliary_solve(), &start);
  state_.newton_steps += found.newton_steps;
  state_.prices.multipliers = found.multipliers;
  // A budget at the least cost bars every dearer point, though no atom may be left to show that.
  for (std::size_t c = 0; c < model_.constraints.size(); ++c) {
    const PointConstraint& constraint = model_.constraints[c];
    const std::span<double> cheapest = state_.cheapest[static_cast<Index>(c)];
    for (Index i = 0; i < atoms_.size(); ++i) {
      if (costs.constraints[c].costs[i] < constraint.cost(cheapest))
        std::ranges::copy(atoms_.points[i], cheapest.begin());
    }
    if (excess_of(constraint.cost(cheapest), constraint.budget) >= 0)
      state_.prices.multipliers[c] = kInfinity;
  }
  atoms_ = atoms_.selected(found.rows);
  atoms_.weights = found.weights;
  keep_only(found.rows);
}

Table Exchange::find_summits() {
  const auto own_gap = [&] {
    const Scores own = columns_.set_prior(atoms_, around_);
    state_.information = own.information;
    state_.gap = 0;
    for (Index i = 0; i < atoms_.size(); ++i)
      state_.gap = larger(state_.gap, own.values[i] - state_.prices(atoms_.points[i]) - own.information);
  };
  own_gap();
  // Newton's method on the weights alone costs the cube of their number, and an ascent often leaves it no
  // work.
  if (atoms_.size() <= kFewAtoms && state_.gap > kHarmlessExcess * allowed() && model_.constraints.empty()) {
    weigh(goal_.tolerance);
    own_gap();
  }

  Table starts = fresh_starts(model_.domain, kFreshStarts + atoms_.size() / 2, random_);
  for (Index i = 0; i < larger(atoms_.size(), kLeastNearStarts); ++i)
    starts.push_back(
        start_near(model_.domain, atoms_.points[i % atoms_.size()], metrics_[i % atoms_.size()], random_));
  if (atoms_.size() <= kFewAtoms && settings_.draws >= kManyDraws && state_.information > kFaintInformation)
    starts = shortlisted(std::move(starts));
  const double level = state_.information;
  const std::vector<double> heights = climb(
      columns_, state_.prices, level, {kClimbingSteps, kLeastClimb * allowed()}, random_(), context_, starts);
  DiscreteMeasure high{{starts.width}};
  for (Index i = 0; i < starts.size(); ++i) {
    state_.gap = larger(state_.gap, heights[i] - level);
    if (heights[i] > level + kHarmlessExcess * allowed()) high.add(starts[i], heights[i] - level);
  }
  if (high.size() > 1) merge_close(columns_.simulator(), high, kNewSpacing, random_(), context_);
  return high.points;
}

/// Most starts lead to an atom, or to the same place as another, which far fewer data sets can show.
Table Exchange::shortlisted(Table starts) {
  // Of R, on those.
  constexpr double kNoise = 0.1;
  ColumnSettings fewer = settings_;
  fewer.draws = kFewerDraws;
  fewer.seed = random_();
  SampledColumns rough(model_, atoms_, fewer, context_, state_.passes);
  const double level = rough.set_prior(atoms_, rough.own_neighbourhood()).information - kNoise;
  const std::vector<double> heights =
      climb(rough, state_.prices, level, {kClimbingSteps, kHarmlessExcess * allowed()}, random_(), context_,
            starts);
  // The atoms count as the highest, and so are kept.
  DiscreteMeasure all{atoms_.points, std::vector(atoms_.size(), kInfinity)};
  for (Index i = 0; i < starts.size(); ++i) {
    if (heights[i] > level) all.add(starts[i], heights[i] - level);
  }
  const std::vector<Index> kept = merge_close(rough.simulator(), all, kMergeDistance, random_(), context_);
  Table places{starts.width};
  for (Index i = 0; i < all.size(); ++i) {
    if (kept[i] >= atoms_.size()) places.push_back(all.points[i]);
  }
  // So few data sets may hide a summit between two atoms.
  for (Index i = 0; i < atoms_.size(); ++i)
    places.push_back(start_near(model_.domain, atoms_.points[i], metrics_[i], random_));
  return places;
}

void Exchange::take_in(const Table& summits) {
  // The weight that a summit deserves is about in proportion to its height.
  constexpr double kWeightPerGap = 4;
  const double share = std::clamp(kWeightPerGap * state_.gap / allowed_search_gap(1, state_.information),
                                  kLightWeight, kNewWeight);
  add_atoms(summits, share / static_cast<double>(atoms_.size()));
}

void Exchange::add_atoms(const Table& points, double weight) {
  if (points.size() == 0) return;
  around_.append(columns_.neighbourhood(points));
  for (Index i = 0; i < points.size(); ++i) atoms_.add(points[i], weight);
  atoms_.normalize();
  std::ranges::move(LocalMetric::at(points, model_, columns_.simulator(), random_(), context_),
                    std::back_inserter(metrics_));
}

void Exchange::keep_only(std::span<const Index> rows) {
  around_ = around_.of_rows(rows);
  std::vector<LocalMetric> kept;
  for (const Index row : rows) kept.push_back(std::move(metrics_[row]));
  metrics_ = std::move(kept);
}

}  // namespace pirp::search

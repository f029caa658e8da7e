#include "host/model/resolution/statistic_values.hpp"

#include <algorithm>

#include "host/model/quadrature/quadrature.hpp"

namespace pirp::model {
namespace {

/// Of the parents' values. A law's reach takes under a microsecond, and its quadrature up to a millisecond.
constexpr double kMostCombinationsByReach = 100'000, kMostCombinationsByQuadrature = 1000;
constexpr double kCombinationsForRange = 27;
/// For a normal law, these tails begin one standard deviation apart.
constexpr double kTails[] = {0.5, 2, 4.5, kMovingTail, kLikelyTail};
/// A law that is flat has all of its tails at the ends, so the innermost reach is divided too.
constexpr int kInnerSteps = 4;

/// The values of a law at given parents, ascending. Empty where it is invalid.
class LikelyValues {
 public:
  explicit LikelyValues(const Law& law) : law_(law), reach_({law.reach.low, law.reach.high}) {}

  /// A mixture's reach, or a support, does not show where within it the mass is.
  [[nodiscard]] bool is_by_reach() const {
    const bool is_bounded = !law_.reach.low.is(-kInfinity) && !law_.reach.high.is(kInfinity);
    return is_bounded &&
           (law_.discrete ||
            (law_.components.empty() && (law_.family != nullptr || law_.reach.high.uses(Mask{1} << kTail))));
  }

  [[nodiscard]] std::vector<double> at(Values parents) const {
    if (!is_by_reach()) return by_quadrature(parents);
    std::vector<double> values;
    for (const double tail : kTails) {
      std::array<double, 2> ends{};
      parents[kTail] = tail;
      reach_(parents, ends);
      if (!std::isfinite(ends[1] - ends[0])) continue;
      const int steps = values.empty() ? kInnerSteps : 1;
      for (int i = 0; i <= steps; ++i) values.push_back(std::lerp(ends[0], ends[1], 1.0 * i / steps));
    }
    return values.empty() ? values : listing(std::move(values)).values;
  }

 private:
  [[nodiscard]] std::vector<double> by_quadrature(const Values& parents) const {
    try {
      return quadrature(law_.at_parents(parents), 1, kLikelyTail).points.values;
    } catch (const CannotDiscretize&) {
      return {};  // If such parents can occur, making the law's grid will say why.
    }
  }

  const Law& law_;
  Function reach_;
};

double count_of(const ValueSet& set) {
  return set.axis.values.empty() ? set.axis.width() + 1 : static_cast<double>(set.axis.values.size());
}

/// Visits every combination, or if there are over `most`, an even selection with both ends of each set.
/// Returns whether it was every one.
bool for_each_combination(std::span<const ValueSet> sets, double most, Values at,
                          const std::function<void(const Values&)>& visit) {
  if (sets.empty()) return visit(at), true;
  double all = 1;
  for (const ValueSet& set : sets) all *= count_of(set);
  const ValueSet& set = sets[0];
  const double count = count_of(set), share = std::pow(most / all, 1 / static_cast<double>(sets.size()));
  const int taken = static_cast<int>(std::clamp(std::min(count * share, most), std::min(count, 2.0), count));
  for (int i = 0; i < taken; ++i) {
    const double rank = std::round((count - 1) * i / std::max(taken - 1, 1));
    at[set.variable] =
        set.axis.values.empty() ? set.axis.low + rank : set.axis.values[static_cast<std::size_t>(rank)];
    for_each_combination(sets.subspan(1), most / taken, at, visit);
  }
  return all <= most;
}

/// A value, and the distance to its nearest neighbour under the same parents.
using Spaced = std::pair<double, double>;

/// Where the laws under several parents overlap, the values need be no closer than under one.
std::vector<double> thinned(std::vector<Spaced> all) {
  std::ranges::sort(all);
  std::vector<double> kept = {all.front().first};
  for (const auto& [value, gap] : all) {
    if (value - kept.back() >= gap) kept.push_back(value);
  }
  kept.push_back(all.back().first);
  return kept;
}

}  // namespace

Axis listing(std::vector<double> values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return {values.front(), values.back(), std::move(values)};
}

ValueSet statistic_values(const Law& law, std::span<const ValueSet> sets, bool moves_features,
                          const RunContext& context) {
  ValueSet found{.variable = index_of(law.variable), .is_discrete = law.discrete};
  std::vector<ValueSet> parents;
  for (const ValueSet& set : sets) {
    if ((law.parents() >> set.variable & 1) != 0) found.is_complete &= parents.emplace_back(set).is_complete;
  }
  const LikelyValues likely(law);
  const double most = !moves_features        ? kCombinationsForRange
                      : likely.is_by_reach() ? kMostCombinationsByReach
                                             : kMostCombinationsByQuadrature;
  std::vector<Spaced> all;
  const bool saw_all = for_each_combination(parents, most, {}, [&](const Values& at) {
    if (!all.empty() && !likely.is_by_reach() && context.stopped()) {
      found.is_complete = false;
      return;
    }
    const std::vector<double> values = likely.at(at);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const bool is_first = i == 0, is_last = i + 1 == values.size();
      if (law.discrete && !is_first && !is_last) continue;
      const double below = is_first ? kInfinity : values[i] - values[i - 1];
      all.emplace_back(values[i], values.size() == 1
                                      ? 0
                                      : std::min(below, is_last ? kInfinity : values[i + 1] - values[i]));
    }
  });
  found.is_complete &= saw_all && !all.empty();
  found.axis = listing(all.empty() ? std::vector{0.0} : thinned(std::move(all)));
  if (law.discrete)
    found.axis = {std::ceil(found.axis.low),
                  std::max(std::ceil(found.axis.low), std::floor(found.axis.high))};
  return found;
}

}  // namespace pirp::model

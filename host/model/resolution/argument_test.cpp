#include "host/model/resolution/argument_test.hpp"

#include <algorithm>

namespace pirp::model {
namespace {

using numerics::Box;
using numerics::Interval;

// In standard errors.
/// A law that moves by less changes R by less than any tolerance that a model's rounding allows. Tails fall
/// so fast that a larger figure would save few cells.
constexpr double kNegligibleDistance = 1e-10;
/// A smooth overhang or a kink of this size shows at the corners beside it, and a local search finds its top.
constexpr double kSlightDistance = 0.1;
/// Five Gauss nodes integrate a normal density over this length to 1e-7.
constexpr double kLongestPanel = 2;

/// A break that shares its cell with a removable pole is not located once the cell is this share of its axis.
constexpr double kShareAroundPole = 1e-4;

/// Where lines cross the other axes, and where they are sampled: closely at the ends, beside which an extreme
/// shows least. They keep off the faces, where rates may be infinite.
constexpr double kLines[] = {0.1, 0.55, 0.9}, kSamples[] = {0, 1e-3, 0.03, 0.2, 0.5, 0.8, 0.97, 0.999, 1};

using Outcome = CombinationSearch::Outcome;
constexpr Mask kEveryVariable = ~Mask{0};

Mask mask_of_all(std::span<const int> variables) {
  Mask all = 0;
  for (const int variable : variables) all |= mask_of(variable);
  return all;
}

}  // namespace

ArgumentTest::ArgumentTest(const LawArguments& arguments, std::vector<int> variables,
                           std::vector<double> widths, std::vector<Values> contexts,
                           std::vector<ValueSet> others, const std::vector<Expr>& cuts, Demand demand)
    : arguments_(arguments),
      values_(arguments.expressions()),
      cuts_(cuts),
      poles_(arguments.expressions()),
      variables_(std::move(variables)),
      widths_(std::move(widths)),
      contexts_(std::move(contexts)),
      demand_(demand),
      moving_(moving_variables(arguments.expressions(), mask_of_all(variables_))),
      search_(std::move(others), moving_) {
  Mask continuous = 0;
  for (const ValueSet& set : search_.sets()) {
    (set.is_discrete ? discrete_ : continuous) |= mask_of(set.variable);
    if (set.is_continuum()) oblique_ |= mask_of(set.variable);
  }
  // A kink that several continuous variables move is averaged away, and its places are too many to locate.
  if (std::popcount(continuous & moving_) > 1) oblique_ |= continuous;
}

bool ArgumentTest::is_outside(const Box& cell) const {
  if (cuts_.outputs() == 0) return false;
  std::array<Interval, kVariables> ranges;
  for (std::size_t k = 0; k < cell.size(); ++k) ranges[variables_[k]] = cell[k];
  std::vector<Interval> excesses(cuts_.outputs());
  cuts_.evaluate<Interval>(ranges, excesses);
  return std::ranges::any_of(excesses, [](const Interval& excess) { return excess.low > Domain::kCutSlack; });
}

ArgumentTest::Others ArgumentTest::within(const Box& ranges) const {
  Others others{contexts_[0], ranges};
  for (std::size_t k = 0; k < ranges.size(); ++k)
    others.context[search_.sets()[k].variable] = search_.sets()[k].middle(ranges[k]);
  return others;
}

Box ArgumentTest::middles(const Box& ranges) const {
  Box points;
  for (std::size_t k = 0; k < ranges.size(); ++k) points.emplace_back(search_.sets()[k].middle(ranges[k]));
  return points;
}

std::vector<Variation> ArgumentTest::variations(const Function& function, const Box& cell, int axis,
                                                const Others& others) const {
  thread_local std::array<Variation, kVariables> inputs;
  for (const int variable : function.variables()) inputs[variable] = {others.context[variable]};
  for (std::size_t k = 0; k < others.ranges.size(); ++k) {
    const ValueSet& set = search_.sets()[k];
    inputs[set.variable] = {.value = others.ranges[k], .is_oblique = (oblique_ & mask_of(set.variable)) != 0};
  }
  for (int k = 0; k < std::ssize(cell); ++k) {
    inputs[variables_[k]] = {.value = cell[k],
                             .slope = k == axis ? cell[k].width() : 0,
                             .is_oblique = k != axis && !cell[k].is_point()};
  }
  std::vector<Variation> found(values_.outputs());
  function.evaluate<Variation>(inputs, found);
  return found;
}

Values ArgumentTest::point_in(const Box& cell, int axis, double along, double across, Values context) const {
  for (int k = 0; k < std::ssize(cell); ++k) {
    context[variables_[k]] = std::lerp(cell[k].low, cell[k].high, k == axis ? along : across);
    if (k != axis) across = 1 - across;
  }
  return context;
}

bool ArgumentTest::may_break(const Box& cell, int axis) const {
  const auto breaks = [&](const Others& others) {
    return std::ranges::any_of(variations(values_, cell, axis, others), [](const Variation& argument) {
      return argument.roughness[Variation::kBreak] > 0;
    });
  };
  return std::ranges::any_of(contexts_, [&](const Values& context) { return breaks({context}); }) ||
         search_.find(
             kEveryVariable, [&](const Box& ranges) { return breaks(within(ranges)); },
             [&](const Box& ranges) { return breaks(within(middles(ranges))); }) != Outcome::kNone;
}

/// A denominator that changes sign along a continuum has a pole there too. Between listed values it need not.
const Function* ArgumentTest::without_poles(const Box& cell, Others& others) const {
  if (others.ranges.empty()) return poles_.without_those_in(cell, variables_, others.context);
  Box wider = cell;
  std::vector<int> variables = variables_;
  for (std::size_t k = 0; k < others.ranges.size(); ++k) {
    if (!search_.sets()[k].is_continuum() || others.ranges[k].is_point()) continue;
    wider.push_back(others.ranges[k]);
    variables.push_back(search_.sets()[k].variable);
  }
  return poles_.without_those_in(wider, variables, others.context);
}

ArgumentTest::Findings ArgumentTest::examine(const Box& cell, int axis, Others others) const {
  const Function* const regular = without_poles(cell, others);
  const std::vector<Variation> found =
      variations(regular != nullptr ? *regular : values_, cell, axis, others);
  const Values centre = point_in(cell, axis, 0.5, 0.5, others.context);
  bool is_rough = false, may_overhang = false;
  double squared_length = 0;
  for (int j = 0; j < std::ssize(found); ++j) {
    const auto exceeds = [&](double amount, double allowed) {
      return amount > 0 && arguments_.distance(j, amount, centre) > allowed;
    };
    const auto& roughness = found[j].roughness;
    if (exceeds(roughness[Variation::kBreak], kNegligibleDistance)) {
      if (regular == nullptr) return {Need::kBreak};
      is_rough = is_rough || cell[axis].width() > kShareAroundPole * widths_[axis];
    }
    is_rough = is_rough || exceeds(roughness[Variation::kHidden], kNegligibleDistance) ||
               exceeds(roughness[Variation::kMild], kSlightDistance);
    may_overhang = may_overhang || (demand_.bounds_overhang && exceeds(found[j].overhang(), kSlightDistance));
    if (is_integrated(axis) && !others.ranges.empty() && found[j].travel() > 0)
      squared_length += std::pow(arguments_.distance(j, found[j].travel(), centre), 2);
  }
  return {is_rough ? Need::kHalving : Need::kNothing, may_overhang,
          squared_length > kLongestPanel * kLongestPanel};
}

ArgumentTest::Need ArgumentTest::need_along(const Box& cell, int axis) const {
  bool is_rough = false;
  for (const Values& context : contexts_) {
    const Findings found = examine(cell, axis, {context});
    if (found.need == Need::kBreak) return Need::kBreak;
    is_rough = is_rough || found.need == Need::kHalving ||
               ((is_integrated(axis) || found.may_overhang) && fails_on_lines(cell, axis, context));
  }
  return is_rough ? Need::kHalving : need_of_combinations(cell, axis);
}

/// A cell that the search cannot clear is halved, so doubt ends in finer cells or in unresolved ones.
ArgumentTest::Need ArgumentTest::need_of_combinations(const Box& cell, int axis) const {
  Need need = Need::kNothing;
  const Outcome of_roughness = search_.find(
      kEveryVariable,
      [&](const Box& ranges) { return examine(cell, axis, within(ranges)).need != Need::kNothing; },
      [&](const Box& ranges) {
        return (need = examine(cell, axis, within(middles(ranges))).need) != Need::kNothing;
      });
  if (of_roughness != Outcome::kNone) return of_roughness == Outcome::kFound ? need : Need::kHalving;

  const auto fails = [&](Mask varied, bool Findings::*may_fail) {
    return search_.find(
               varied, [&](const Box& ranges) { return examine(cell, axis, within(ranges)).*may_fail; },
               [&](const Box& ranges) { return fails_on_lines(cell, axis, within(ranges).context); }) !=
           Outcome::kNone;
  };
  // An average over a continuous variable flattens the top of a peak that it moves. Short panels for the far
  // tails of a continuous statistic would cost much, and refinement finds what they would.
  const bool is_too_long =
      (demand_.bounds_overhang && fails(discrete_ & moving_, &Findings::may_overhang)) ||
      (is_integrated(axis) && fails(discrete_ | first_variables(kFirstOutput), &Findings::may_be_long));
  return is_too_long ? Need::kHalving : Need::kNothing;
}

bool ArgumentTest::fails_on_lines(const Box& cell, int axis, const Values& context) const {
  constexpr int kCount = std::size(kSamples);
  Table samples{values_.outputs(), std::vector<double>(static_cast<std::size_t>(kCount) * values_.outputs())};
  for (const double across : std::span(kLines).first(cell.size() > 1 ? std::size(kLines) : 1)) {
    for (int i = 0; i < kCount; ++i) values_(point_in(cell, axis, kSamples[i], across, context), samples[i]);
    const Values middle = point_in(cell, axis, 0.5, across, context);
    double squared_length = 0;
    for (int j = 0; j < samples.width; ++j) {
      const Interval ends = hull(Interval(samples[0][j]), samples[kCount - 1][j]);
      Interval all = ends;
      for (int i = 0; i < kCount; ++i) all = hull(all, samples[i][j]);
      if (all.may_be_nan || !std::isfinite(all.width()) || all.is_point()) continue;
      const double overhang = std::max(all.high - ends.high, ends.low - all.low);
      if (demand_.bounds_overhang && overhang > 0 &&
          arguments_.distance(j, overhang, middle) > kSlightDistance)
        return true;
      if (is_integrated(axis)) squared_length += std::pow(arguments_.distance(j, all.width(), middle), 2);
    }
    if (squared_length > kLongestPanel * kLongestPanel) return true;
  }
  return false;
}

}  // namespace pirp::model

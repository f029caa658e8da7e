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

}  // namespace

ArgumentTest::ArgumentTest(const LawArguments& arguments, std::vector<int> variables,
                           std::vector<double> widths, std::vector<Values> contexts,
                           const std::vector<Expr>& cuts, Demand demand)
    : arguments_(arguments),
      values_(arguments.expressions()),
      cuts_(cuts),
      poles_(arguments.expressions()),
      variables_(std::move(variables)),
      widths_(std::move(widths)),
      contexts_(std::move(contexts)),
      demand_(demand) {}

bool ArgumentTest::is_outside(const Box& cell) const {
  if (cuts_.outputs() == 0) return false;
  std::array<Interval, kVariables> ranges;
  for (std::size_t k = 0; k < cell.size(); ++k) ranges[variables_[k]] = cell[k];
  std::vector<Interval> excesses(cuts_.outputs());
  cuts_.evaluate<Interval>(ranges, excesses);
  return std::ranges::any_of(excesses, [](const Interval& excess) { return excess.low > Domain::kCutSlack; });
}

std::vector<Variation> ArgumentTest::variations(const Function& function, const Box& cell, int axis,
                                                const Values& context) const {
  thread_local std::array<Variation, kVariables> inputs;
  for (const int variable : function.variables()) inputs[variable] = {context[variable]};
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
  const auto breaks = [](const Variation& argument) { return argument.roughness[Variation::kBreak] > 0; };
  return std::ranges::any_of(contexts_, [&](const Values& context) {
    return std::ranges::any_of(variations(values_, cell, axis, context), breaks);
  });
}

ArgumentTest::Need ArgumentTest::need_along(const Box& cell, int axis) const {
  const bool is_integrated = (demand_.integrated_out >> variables_[axis] & 1) != 0;
  bool is_rough = false;
  for (Values context : contexts_) {
    const Function* const regular = poles_.without_those_in(cell, variables_, context);
    const std::vector<Variation> found =
        variations(regular != nullptr ? *regular : values_, cell, axis, context);
    const Values centre = point_in(cell, axis, 0.5, 0.5, context);
    bool needs_lines = is_integrated;
    for (int j = 0; j < std::ssize(found); ++j) {
      const auto exceeds = [&](double amount, double allowed) {
        return amount > 0 && arguments_.distance(j, amount, centre) > allowed;
      };
      const auto& roughness = found[j].roughness;
      if (exceeds(roughness[Variation::kBreak], kNegligibleDistance)) {
        if (regular == nullptr) return Need::kBreak;
        is_rough = is_rough || cell[axis].width() > kShareAroundPole * widths_[axis];
      }
      is_rough = is_rough || exceeds(roughness[Variation::kHidden], kNegligibleDistance) ||
                 exceeds(roughness[Variation::kMild], kSlightDistance);
      needs_lines = needs_lines || (demand_.bounds_overhang && exceeds(found[j].overhang(), kSlightDistance));
    }
    is_rough = is_rough || (needs_lines && fails_on_lines(cell, axis, context));
  }
  return is_rough ? Need::kHalving : Need::kNothing;
}

bool ArgumentTest::fails_on_lines(const Box& cell, int axis, const Values& context) const {
  constexpr int kCount = std::size(kSamples);
  const bool is_integrated = (demand_.integrated_out >> variables_[axis] & 1) != 0;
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
      if (is_integrated) squared_length += std::pow(arguments_.distance(j, all.width(), middle), 2);
    }
    if (squared_length > kLongestPanel * kLongestPanel) return true;
  }
  return false;
}

}  // namespace pirp::model

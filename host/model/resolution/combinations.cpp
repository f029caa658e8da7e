#include "host/model/resolution/combinations.hpp"

#include <algorithm>

#include "host/expr/roughness.hpp"

namespace pirp::model {
namespace {

using numerics::Box;
using numerics::Interval;

/// Enough for one search to reach some dozens of single combinations. A continuum has none to reach, and only
/// its first few splits tighten an enclosure much.
constexpr int kMostSplits = 400, kMostSplitsOfContinua = 24;
/// For all searches together. A split takes a few microseconds.
constexpr Index kAllowedSplits = 1'000'000;

/// How many listed values lie below this one.
double rank_of(double value, const Axis& axis) {
  return static_cast<double>(std::ranges::lower_bound(axis.values, value) - axis.values.begin());
}

double share_of(const Interval& range, const Axis& axis) {
  if (axis.values.empty()) return range.width() / axis.width();
  return (rank_of(range.high, axis) - rank_of(range.low, axis)) / rank_of(axis.high, axis);
}

}  // namespace

double ValueSet::middle(const Interval& range) const {
  if (!axis.values.empty())
    return axis.values[static_cast<std::size_t>((rank_of(range.low, axis) + rank_of(range.high, axis)) / 2)];
  const double value = numerics::halfway(range, axis).value_or(range.low);
  return is_discrete ? std::floor(value) : value;
}

std::array<Interval, 2> ValueSet::halves(const Interval& range) const {
  const double last = middle(range);
  const double next =
      axis.values.empty() ? last + (is_discrete ? 1 : 0) : *std::ranges::upper_bound(axis.values, last);
  return {Interval{range.low, last}, Interval{next, range.high}};
}

Mask moving_variables(std::span<const Expr> formulas, Mask beside) {
  Mask moving = 0;
  for (const Expr& node : in_order(formulas, [&](const Expr& e) { return !e.uses(beside); })) {
    if (!has_scale(node)) continue;
    const Mask inside = (node.is(Op::kDivide) ? node[1] : node).mask();
    if ((inside & beside) != 0 && !std::has_single_bit(inside)) moving |= inside;
  }
  return moving;
}

CombinationSearch::Outcome CombinationSearch::find(Mask varied, const MayHold& may_hold, const Holds& holds) {
  Box ranges;
  int splits_left = kMostSplitsOfContinua;
  bool varies = false;
  for (const ValueSet& set : sets_) {
    Interval& range = ranges.emplace_back(set.axis.low, set.axis.high);
    if ((varied >> set.variable & 1) == 0) range = set.middle(range);
    varies |= !range.is_point();
    if (!range.is_point() && !set.is_continuum()) splits_left = kMostSplits;
  }
  return varies ? descend(std::move(ranges), may_hold, holds, splits_left) : Outcome::kNone;
}

CombinationSearch::Outcome CombinationSearch::descend(Box ranges, const MayHold& may_hold, const Holds& holds,
                                                      int& splits_left) {
  if (!may_hold(ranges)) return Outcome::kNone;
  if (holds(ranges)) return Outcome::kFound;
  const std::optional<int> k = set_to_split(ranges, may_hold);
  if (!k) return Outcome::kNone;
  if (--splits_left < 0 || ++splits_made_ > kAllowedSplits) return Outcome::kUndecided;
  for (const Interval& half : sets_[*k].halves(ranges[*k])) {
    ranges[*k] = half;
    const Outcome outcome = descend(ranges, may_hold, holds, splits_left);
    if (outcome != Outcome::kNone) return outcome;
  }
  return Outcome::kNone;
}

/// The best is one whose spread alone leaves the doubt. Among equals, it is the one that was split least.
std::optional<int> CombinationSearch::set_to_split(Box ranges, const MayHold& may_hold) const {
  std::vector<int> open;
  for (int k = 0; k < std::ssize(sets_); ++k) {
    if (!ranges[k].is_point()) open.push_back(k);
  }
  if (open.size() < 2) return open.empty() ? std::nullopt : std::optional(open[0]);
  std::ranges::sort(open, std::greater(), [&](int k) {
    return std::pair(first_ >> sets_[k].variable & 1, share_of(ranges[k], sets_[k].axis));
  });
  for (const int k : open) {
    const Interval whole = std::exchange(ranges[k], sets_[k].middle(ranges[k]));
    if (!may_hold(ranges)) return k;
    ranges[k] = whole;
  }
  return open[0];
}

}  // namespace pirp::model

#include "host/model/laws/censored_density.hpp"

#include "host/model/laws/formulas.hpp"
#include "host/model/laws/opened_law.hpp"

namespace pirp::model {
namespace {

/// Where the spare intervals of a censored law lie: that of the low end from `start` to `middle`, and the
/// other on to `stop`. They adjoin a constant bound of the values that are kept. Failing one, they end at 0,
/// and the negative values move down to make room.
struct SpareIntervals {
  double start, middle, stop;
  double anchor = 0, room = 0;
  bool are_above = false;

  SpareIntervals(const SymbolicInterval& support, const SymbolicInterval& ends, bool has_low, bool has_high) {
    const auto bound = [](const Expr& end, const Expr& other) {
      return std::isfinite(end.value()) ? end.value() : other.value();
    };
    const double top = bound(ends.high, support.high), bottom = bound(ends.low, support.low);
    are_above = std::isfinite(top);
    const bool is_bounded = are_above || std::isfinite(bottom);
    if (is_bounded) anchor = are_above ? top : bottom;
    const double width = anchor == 0 ? 1 : std::abs(anchor), first = has_low ? width : 0,
                 second = has_high ? width : 0;
    start = are_above ? anchor : anchor - first - second;
    middle = are_above ? anchor + first : anchor - second;
    stop = are_above ? middle + second : anchor;
    if (!is_bounded) room = stop - start;
  }

  [[nodiscard]] Expr contain(const Expr& place) const { return (start < place) * (place < stop); }
  /// Whether a place among them is in that of the low end.
  [[nodiscard]] Expr is_low(const Expr& place) const {
    return start == middle ? 0 : middle == stop ? 1 : place < middle;
  }
  [[nodiscard]] Expr place_of(const Expr& value) const { return select(value < anchor, value - room, value); }
  [[nodiscard]] Expr value_at(const Expr& place) const { return select(place < anchor, place + room, place); }

  /// The least interval that holds them and the places of these values.
  [[nodiscard]] SymbolicInterval hull(const SymbolicInterval& values) const {
    return {are_above || room > 0 ? min(place_of(values.low), start) : start,
            are_above ? stop : max(place_of(values.high), stop)};
  }
};

Coding coding_of(const Expr& y, const LineTransform& line, const SpareIntervals& spare,
                 const SymbolicInterval& ends) {
  const Expr u = place_on_line(line, y);
  const Expr is_past = spare.room > 0 ? 0 : spare.are_above ? spare.anchor < u : u < spare.anchor;
  Expr place = select(is_past, kInfinity, spare.place_of(u));
  if (spare.start < spare.middle) place = select(equal(y, ends.low), (spare.start + spare.middle) / 2, place);
  if (spare.middle < spare.stop) place = select(equal(y, ends.high), (spare.middle + spare.stop) / 2, place);
  return {select(spare.contain(y), select(spare.is_low(y), ends.low, ends.high),
                 line.from_line(spare.value_at(y))),
          place};
}

/// Adds the mass beyond one end, spread evenly from `from` to `to`.
void spread_over(Law& law, const Expr& mass, double from, double to) {
  if (from == to) return;
  const Expr& y = law.variable;
  const Law even = make_law(families::uniform(), {from, to}, y);
  const Tails share = even.tails.value_or(Tails{}), rest = law.tails.value_or(Tails{});
  law.log_density = select((from < y) * (y <= to), log(mass) + even.log_density, law.log_density);
  law.tails = {rest.below + mass * share.below, rest.above + mass * share.above};
  law.bumps.push_back({(from + to) / 2, to - from});
  law.breaks.insert(law.breaks.end(), {from, to});
}

/// For a law with its tails, and ends on the same line.
Law with_spare_intervals(const Law& law, const SymbolicInterval& ends, const SpareIntervals& spare) {
  const Expr &y = law.variable, x = spare.value_at(y);
  const Tails tails = law.tails.value_or(Tails{}), start = tails.at(y, ends.low),
              end = tails.at(y, ends.high);
  const Tails here = tails.at(y, clamp(select(spare.contain(y), spare.anchor, x), ends.low, ends.high));
  const SymbolicInterval kept = law.support.overlap(ends);
  Law result = law;
  result.support = spare.hull(kept);
  result.reach = spare.hull(law.reach.clamped(kept));
  result.log_density = select(kept.contains(x), substitute(law.log_density, {{y, x}}), -kInfinity);
  result.tails = {mass_between(start, here), mass_between(here, end)};
  result.breaks = law.all_breaks();
  if (spare.start < spare.middle) result.breaks.push_back(ends.low);
  if (spare.middle < spare.stop) result.breaks.push_back(ends.high);
  for (Expr& place : result.breaks) place = spare.place_of(place);
  for (Bump& bump : result.bumps) bump.centre = clamp(bump.centre, kept.low, kept.high);
  // The room may cut through a bump, so each is put on both sides of it.
  for (std::size_t i = 0; spare.room > 0 && i < law.bumps.size(); ++i)
    result.bumps.push_back({result.bumps[i].centre - spare.room, law.bumps[i].scale, law.bumps[i].spread});
  spread_over(result, start.below, spare.start, spare.middle);
  spread_over(result, end.above, spare.middle, spare.stop);
  return result;
}

}  // namespace

Law censored_density(const Law& law, const Tails& tails, const SymbolicInterval& ends) {
  const bool has_low = !ends.low.is(-kInfinity) && !((ends.low - law.support.low).value() <= 0),
             has_high = !ends.high.is(kInfinity) && !((law.support.high - ends.high).value() <= 0);
  if (!has_low && !has_high) return law;
  const bool opens = needs_opening(law);
  const LineTransform line{opens ? law.support : SymbolicInterval{}};
  Law plain = law;
  plain.tails = tails;
  if (opens) plain = opened(plain);
  const SymbolicInterval places{place_on_line(line, ends.low), place_on_line(line, ends.high)};
  const SpareIntervals spare(plain.support, places, has_low, has_high);
  Law result = with_spare_intervals(plain, places, spare);
  result.coding = coding_of(law.variable, line, spare, ends);
  return result;
}

}  // namespace pirp::model

#include "host/sampled/cells.hpp"

#include <algorithm>
#include <set>

#include "host/model/laws/formulas.hpp"
#include "host/model/laws/opened_law.hpp"
#include "pirp/error.hpp"

namespace pirp::sampled {
namespace {

using namespace model;

/// Beyond these places on the line, a value is lost in the rounding of its end: one of 0, and any other.
constexpr double kFarOnLine = 700, kFarBesideOtherEnd = 36;

/// Growing runs start so many values from an end. None is then longer than 1/200 of its distance from there.
constexpr double kSingleValues = 512;

Expr ceil(const Expr& x) { return -floor(-x); }

/// How many values lie in so many cells from an end.
Expr values_in_growing(const Expr& cells) {
  return cells + floor(square(square(square(cells / kSingleValues))));
}

Expr asinh(const Expr& x) { return select(x < 0, -1, 1) * log(abs(x) + sqrt(1 + square(x))); }

/// Whether a count's mass is a smooth formula that varies slowly, but for near its ends.
bool is_smooth_count(const Law& law) {
  if (law.family == nullptr) return false;
  if (law.is_part_of_vector() || law.family->variance(law.arguments)) return true;
  const auto is_origins = [&](const Expr& part) { return part.same(law.origin[0].log_density); };
  return !law.origin.empty() && is_smooth_count(law.origin[0]) &&
         std::ranges::any_of(all_nodes({&law.log_density, 1}), is_origins);
}

LineTransform line_of(const Law& law) {
  const SymbolicInterval& support = unrestricted(law).support;
  const bool opens =
      law.singular && ((support.low.is_constant() && support.high.is_constant()) || law.family == nullptr);
  return {opens && !law.discrete ? support : SymbolicInterval{}};
}

/// The law at those probes and rows where one of its arguments is least or greatest, and at a few more.
std::vector<Law> extreme_members(const Link& link, const Probes& probes) {
  constexpr Index kOthers = 8;
  const Law& law = link.law;
  const std::vector<Expr> arguments =
      parts_within(std::array{law.log_density, law.support.low, law.support.high}, ~law.variable.mask());
  if (arguments.empty()) return {law};
  const Index rows = link.plate.row_count();
  std::vector<MapEntry> entries;
  entries.reserve(arguments.size());
  for (const Expr& argument : arguments)
    entries.push_back({argument, link.plate.rows, std::ssize(entries) * rows});
  const Table values = probes.values(entries);
  const auto value = [&](Index member, Index argument) {
    return values[member / rows][argument * rows + member % rows];
  };

  const Index members = values.size() * rows;
  std::set<Index> chosen;
  for (Index k = 0; k < kOthers; ++k) chosen.insert(k * members / kOthers + k % rows);
  for (Index argument = 0; argument < std::ssize(arguments); ++argument) {
    Index least = 0, greatest = 0;
    for (Index member = 0; member < members; ++member) {
      if (value(member, argument) < value(least, argument)) least = member;
      if (value(member, argument) > value(greatest, argument)) greatest = member;
    }
    chosen.insert({least, greatest});
  }
  std::vector<Law> laws;
  for (const Index member : chosen) {
    Substitution there;
    for (const Expr& argument : arguments) there.emplace_back(argument, value(member, std::ssize(there)));
    laws.push_back(law.with(there));
  }
  return laws;
}

/// Gives a law its reach and its bumps, from quadratures of its extreme members.
void locate(Law& law, std::span<const Law> members) {
  constexpr double kTailMass = 1e-12, kMargin = 0.25;
  // A normal law has this mass beyond one standard deviation, so these quantiles give the width of the body.
  constexpr double kBeyondBody = 0.16;
  // A peak is passed over below this share of the highest, and is no narrower than this share of the body.
  constexpr double kLeastPeak = 1e-3, kNarrowestPeak = 1.0 / 16;
  const LineTransform line = line_of(law);
  double low = kInfinity, high = -kInfinity;
  for (const Law& member : members) {
    const DiscreteMeasure rule = quadrature(member);
    const LineTransform own = line_of(member);
    const auto place = [&](double value) { return own.to_line(value).value(); };
    // The nodes next to an end may round to it.
    const auto finite = [&](double level) {
      while (!std::isfinite(place(rule.quantile(level))) && std::abs(level - 0.5) > 0.25)
        level = level < 0.5 ? 4 * level : 1 - 4 * (1 - level);
      return place(rule.quantile(level));
    };
    low = smaller(low, finite(kTailMass));
    high = larger(high, finite(1 - kTailMass));
    if (law.discrete) continue;
    const double body = (finite(1 - kBeyondBody) - finite(kBeyondBody)) / 2;
    // A node is heaviest at a peak, and the nodes around it are a known share of its width apart.
    const std::vector<double>& values = rule.points.values;
    for (std::size_t i = 1; i + 1 < values.size(); ++i) {
      const double weight = rule.weights[i];
      if (weight < rule.weights[i - 1] || weight <= rule.weights[i + 1] ||
          weight < kLeastPeak * std::ranges::max(rule.weights))
        continue;
      const double middle = place(values[i]),
                   width = kFine * (place(values[i + 1]) - place(values[i - 1])) / 2;
      law.bumps.push_back({line.from_line(middle), smaller(body, larger(width, kNarrowestPeak * body)) *
                                                       exp(line.log_slope(middle))});
    }
    if (law.bumps.empty())
      law.bumps.push_back({line.from_line(finite(0.5)), body * exp(line.log_slope(finite(0.5)))});
  }
  const double margin = law.discrete ? kMargin * (high - low) + 1 : 0;
  law.reach =
      SymbolicInterval{line.from_line(low - margin), line.from_line(high + margin)}.clamped(law.support);
}

/// Where a density on the whole line seems to have its peak, if that moves.
std::optional<Expr> moving_peak(const Law& law) {
  if (law.discrete || !is_open(law.support.low) || !is_open(law.support.high)) return std::nullopt;
  const Expr row = Expr::variable(0);
  for (const Expr& peak : find_landmarks(substitute(law.log_density, {{row_index(), row}}), law.variable)) {
    if (peak.uses(kAnyInput)) return substitute(peak, {{row, row_index()}});
  }
  return std::nullopt;
}

/// The law of a value less an offset, with its reach and bumps, and the cells that its normaliser needs.
struct Located {
  Expr offset;
  Law law;
  double cells = kInfinity;

  /// Throws CannotDiscretize.
  Located(Link link, const Expr& offset, const Probes& probes) : offset(offset) {
    constexpr double kStep = 0.05;
    law = link.law = link.law.shifted(-offset);
    law.bumps.clear();
    locate(law, extreme_members(link, probes));
    if (const std::optional<Cells> found = Cells::of(law, kNegligibleTail))
      cells = probes.largest(found->needed(kStep), link.plate.rows);
  }
};

/// About its peak, a law that only moves needs few cells, and they hold it wherever it goes.
Located best_located(const Link& link, const Probes& probes) {
  std::optional<Located> best;
  if (const std::optional<Expr> peak = moving_peak(link.law)) {
    try {
      best.emplace(link, *peak, probes);
    } catch (const CannotDiscretize&) {
      best.reset();
    }
  }
  try {
    Located fixed(link, 0, probes);
    return best && best->cells <= fixed.cells ? *best : fixed;
  } catch (const CannotDiscretize& error) {
    if (!best) link.source->fail(error.what());
    return *best;
  }
}

}  // namespace

std::optional<Cells> Cells::of(const Law& law, double depth) {
  Cells cells;
  cells.law_ = law;
  const Substitution at_depth = {{tail_depth(), depth}};
  const Expr low = substitute(law.reach.low, at_depth), high = substitute(law.reach.high, at_depth);
  if (is_open(low) || is_open(high)) return std::nullopt;
  if (law.discrete) {
    cells.low_ = ceil(low);
    cells.high_ = floor(high);
    return cells;
  }
  if (law.bumps.empty()) return std::nullopt;
  const LineTransform& line = cells.line_ = line_of(law);
  const auto on_line = [&](const Expr& value) {
    const Expr place = line.to_line(value);
    return place.same(value) ? place : clamp(place, -kFarOnLine, kFarOnLine);
  };
  std::vector<Bump> bumps;
  for (const Bump& bump : law.bumps) {
    const Expr centre = on_line(bump.centre), scale = bump.scale / exp(line.log_slope(centre));
    bumps.push_back({centre, centre.same(bump.centre) ? scale : min(scale, 1), bump.spread});
  }
  cells.centre_ = bumps[0].centre;
  cells.scale_ = bumps[0].scale;
  for (const Bump& bump : bumps) cells.scale_ = min(cells.scale_, bump.scale);
  for (const Bump& bump : bumps)
    cells.detail_ = max(cells.detail_, (abs(bump.centre - cells.centre_) + bump.spread) / (4 * bump.scale));
  cells.low_ = asinh((on_line(low) - cells.centre_) / cells.scale_);
  cells.high_ = asinh((on_line(high) - cells.centre_) / cells.scale_);
  return cells;
}

std::optional<Cells> Cells::graded(const Law& law, double depth, const Probes& probes, Index rows) {
  std::optional<Cells> cells = of(law, depth);
  if (!cells || !law.discrete) return cells;
  // Its runs would all be single values, and cost more to find.
  const bool is_short = probes.upper_bound(cells->high_ - cells->low_, rows) < 2 * kSingleValues;
  cells->runs_ = !is_short && is_smooth_count(law) ? Runs::kGrowing : Runs::kNone;
  return cells;
}

Expr Cells::needed(double step) const {
  if (!law_.discrete) return ceil((high_ - low_) * detail_ / step);
  const Expr values = high_ - low_ + 1, half = ceil(values / 2);
  return runs_ == Runs::kGrowing ? 2 * min(half, ceil(kSingleValues * sqrt(sqrt(sqrt(half))))) : values;
}

Expr Cells::values_before(const Expr& cell, const Expr& count) const {
  const Expr values = high_ - low_ + 1;
  if (runs_ == Runs::kEqual) return min(cell * max(ceil(values / count), 1), values);
  const Expr half = floor(values / 2), from_end = values_in_growing(min(cell, count - cell));
  return select(cell <= count / 2, min(from_end, half), max(values - from_end, half));
}

Expr Cells::growth(const Expr& place, const Expr& count) const {
  return exp(low_ + (high_ - low_) / count * place);
}

Expr Cells::value(const Expr& place, const Expr& count) const {
  if (law_.discrete) {
    const Expr cell = floor(place);
    if (runs_ == Runs::kNone) return min(low_ + cell, high_);
    const Expr before = values_before(cell, count), held = values_before(cell + 1, count) - before;
    return min(low_ + before + floor((place - cell) * held), high_);
  }
  const Expr rise = growth(place, count);
  return line_.from_line(centre_ + scale_ / 2 * (rise - 1 / rise));
}

Expr Cells::log_mass(const Expr& middle, const Expr& count) const {
  if (law_.discrete) {
    const auto log_mass_at = [&](const Expr& value) {
      return substitute(law_.log_density, {{law_.variable, value}});
    };
    if (runs_ == Runs::kNone) return log_mass_at(low_ + (middle - 0.5));
    const Expr before = values_before(middle - 0.5, count),
               held = values_before(middle + 0.5, count) - before;
    const Expr at_middle = runs_ == Runs::kGrowing ? low_ + before + (held - 1) / 2 : value(middle, count);
    return select(0 < held, log(held) + log_mass_at(at_middle), -kInfinity);
  }
  const Expr rise = growth(middle, count);
  return log_density_on_line(centre_ + scale_ / 2 * (rise - 1 / rise)) +
         log((high_ - low_) / count * scale_ / 2 * (rise + 1 / rise));
}

Expr Cells::log_mass_beyond(const Expr& count) const {
  const auto beyond = [&](const Expr& next_value, const Expr& middle) {
    if (law_.discrete) return substitute(law_.log_density_anywhere(), {{law_.variable, next_value}});
    return select(law_.support.contains(value(middle, count)), log_mass(middle, count), -kInfinity);
  };
  return max(beyond(low_ - 1, -0.5), beyond(high_ + 1, count + 0.5));
}

Expr Cells::log_density_on_line(const Expr& place) const {
  return substitute(model::log_density_on_line(law_, line_), {{law_.variable, place}});
}

Expr Cells::mass_lost_in_rounding() const {
  const auto beside = [&](const Expr& end, const Expr& kept_end, double side) -> Expr {
    if (is_open(end) || !end.same(kept_end)) return 0;
    return exp(log_density_on_line(side * (end.is(0) ? kFarOnLine : kFarBesideOtherEnd)));
  };
  return beside(line_.ends.low, law_.support.low, -1) + beside(line_.ends.high, law_.support.high, 1);
}

Law normalized(const Link& link, const Probes& probes) {
  constexpr double kLeastCells = 64, kMostCells = 8192, kMostMassBeyond = 1e-5;
  // The highest of so many cells keeps the sum of their masses within the range of a double.
  constexpr int kGuards = 32;
  const Located located = best_located(link, probes);
  if (located.cells > kMostCells)
    link.source->fail(
        "this density moves too far, for its width, to be simulated; use a named law, or narrow the ranges");
  const Cells cells = Cells::of(located.law, kNegligibleTail).value();
  const auto count = static_cast<int>(link.law.discrete ? located.cells : larger(located.cells, kLeastCells));
  std::vector<Expr> some;
  for (int k = 0; k < count; k += 1 + count / kGuards) some.push_back(cells.log_mass(k + 0.5, count));
  const Expr guard = reduce(Op::kMax, some);
  const Expr log_total =
      guard + log(Expr::sum(spare_index(), count, exp(cells.log_mass(spare_index() + 0.5, count) - guard)));

  Law law = located.law.shifted(located.offset);
  law.log_density = link.law.log_density - log_total;
  law.normalized = true;
  // The probes may have missed a member that lies elsewhere. That is borne only for rare data.
  const Expr beyond = exp(cells.log_mass_beyond(count) - log_total);
  law.checks.push_back(
      {1 - probes.has_typical_data(all_of_law(link.law)) * (kMostMassBeyond < beyond), beyond,
       "to be simulated, this density must have next to no mass beyond where it was first found"});
  return law;
}

}  // namespace pirp::sampled

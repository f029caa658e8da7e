#include "host/model/quadrature/mass_profile.hpp"

#include <algorithm>

#include "host/model/quadrature/steps.hpp"

namespace pirp::model {
namespace {

/// The ends that a search keeps its distance from. One that is infinite for some parents, as that of gev is
/// for one sign of its shape, cannot serve.
SymbolicInterval sure_ends(const SymbolicInterval& support) {
  const auto sure = [](const Expr& end) { return end.is(Op::kSelect) && is_open(end[2]) ? end[2] : end; };
  return {sure(support.low), sure(support.high)};
}

/// The zeros of a density's differences that are not linear, such as 1 / y - 0.3. Peaks tend to lie there
/// too.
std::vector<Expr> curved_landmarks(const Law& law) {
  constexpr std::size_t kMostLandmarks = 32, kMostZeros = 8;
  constexpr double kLargestPart = 30;
  const Expr& y = law.variable;
  const numerics::Interval support{enclosure(law.support.low).low, enclosure(law.support.high).high};
  std::vector<Expr> found;
  for (const Expr& part : all_nodes({&law.log_density, 1})) {
    const bool is_difference = part.is(Op::kSubtract) || part.is(Op::kAdd);
    if (!is_difference || !part.uses(y) || part.size() > kLargestPart || part.indices() != 0 ||
        !derivative(part, y).uses(y))
      continue;
    if (part.mask() != y.mask()) {
      if (const std::optional<Crossing> zero = crossing(part, y, 0)) found.push_back(zero->place);
    } else if (const auto table = tabulate_steps({part < 0}, y, support, kMostZeros)) {
      found.insert(found.end(), table->cuts.begin(), table->cuts.end());
    }
    if (found.size() >= kMostLandmarks) break;
  }
  return found;
}

/// Locates the mass of one member of a family of laws: by its formulas where it has them, and else by search.
class MassLocator {
 public:
  MassLocator(const Law& law, bool on_line, double tail)
      : variable_(index_of(law.variable)),
        tail_(tail),
        on_line_(on_line),
        rough_(law.discrete || !law.breaks.empty()) {
    const Expr& y = law.variable;
    const LineTransform transform{law.discrete ? SymbolicInterval{} : sure_ends(law.support)},
        shown = on_line ? transform : LineTransform{};
    std::vector<Expr> known = {law.valid(), shown.to_line(law.reach.low), shown.to_line(law.reach.high),
                               transform.to_line(law.reach.low), transform.to_line(law.reach.high)};
    for (const Bump& bump : law.bumps) {
      known.push_back(shown.to_line(bump.centre - bump.spread));
      known.push_back(shown.to_line(bump.centre + bump.spread));
      known.push_back(bump.scale / exp(shown.log_slope(known.back())));
    }
    always_search_ = !law.discrete && law.bumps.empty();
    may_search_ = always_search_ || is_open(known[kLow]) || is_open(known[kHigh]) ||
                  (on_line && !is_open(law.support.high));
    formulas_ = Function(known);
    const Expr nearest_count = clamp(floor(y + 0.5), -floor(-law.support.low), floor(law.support.high));
    log_density_ =
        Function(law.discrete ? substitute(law.log_density, {{y, nearest_count}}) -
                                    square(y - clamp(y, nearest_count - 1, nearest_count + 1))
                              : substitute(law.log_density, transform.opening(y)) + transform.log_slope(y));
    std::vector<Expr> landmarks = may_search_ ? find_landmarks(law.log_density, y) : std::vector<Expr>();
    if (always_search_) std::ranges::copy(curved_landmarks(law), std::back_inserter(landmarks));
    for (Expr& place : landmarks) place = transform.to_line(place);
    landmarks_ = Function(landmarks);
    back_ = Function({transform.from_line(y), exp(transform.log_slope(y))});
    widest_ = is_open(transform.ends.low) && is_open(transform.ends.high) ? kInfinity : 1;
  }

  [[nodiscard]] bool may_search() const { return may_search_; }

  /// Its ends are NaN where the law is invalid.
  MassProfile operator()(Values at) const {
    at[kTail] = tail_;
    std::vector<double> known(formulas_.outputs());
    formulas_(at, known);
    if (known[kValid] != 1) return {NAN, NAN};
    MassProfile profile{known[kLow], known[kHigh]};
    for (std::size_t i = kFirstBump; i < known.size(); i += 3) {
      profile.stretches.push_back({known[i], known[i + 1], known[i + 2]});
    }
    if (always_search_ || !std::isfinite(profile.high - profile.low)) {
      const MassProfile found = searched(at, known[kLowOnLine], known[kHighOnLine]);
      if (always_search_) profile.stretches = found.stretches;
      if (on_line_ || is_far(profile.low, found)) profile.low = found.low;
      if (on_line_ || is_far(profile.high, found)) profile.high = found.high;
    }
    if (on_line_) {
      for (Stretch& bump : profile.stretches) bump.scale = std::min(bump.scale, widest_);
    }
    return profile;
  }

 private:
  /// The outputs of formulas_. Each bump has three.
  enum Formula { kValid, kLow, kHigh, kLowOnLine, kHighOnLine, kFirstBump };

  [[nodiscard]] MassProfile searched(Values at, double low_hint, double high_hint) const {
    std::vector<double> landmarks(landmarks_.outputs());
    landmarks_(at, landmarks);
    const auto log_density = [&](double u) {
      at[variable_] = u;
      return log_density_(at);
    };
    MassProfile found = find_peaks({log_density, tail_, rough_, low_hint, high_hint, landmarks});
    // The search is on the line. This takes a place back from there if need be, and gives the slope.
    const auto restore = [&](double& place) {
      std::array<double, 2> place_and_slope = {place, 1};
      at[variable_] = place;
      if (!on_line_) back_(at, place_and_slope);
      place = place_and_slope[0];
      return place_and_slope[1];
    };
    for (Stretch& bump : found.stretches) {
      bump.scale = std::min(bump.scale, widest_) * restore(bump.from);
      bump.to = bump.from;
    }
    restore(found.low);
    restore(found.high);
    return found;
  }

  /// An end of the support that the mass comes near is kept as it is, since it may be a jump.
  static bool is_far(double end, const MassProfile& found) {
    return !(std::max(found.low - end, end - found.high) < found.high - found.low);
  }

  int variable_;
  double tail_, widest_;
  bool on_line_, rough_, always_search_, may_search_;
  Function formulas_, log_density_, landmarks_, back_;
};

/// As the parents move from one member to another, each bump passes every place between, and `overshoot`
/// times as far again.
void add_passage(const MassProfile& from, const MassProfile& to, double overshoot, MassProfile& into) {
  if (from.stretches.size() != to.stretches.size()) return;
  for (std::size_t k = 0; k < from.stretches.size(); ++k) {
    const Stretch &here = from.stretches[k], &there = to.stretches[k];
    const double margin = overshoot * std::abs(there.from - here.from);
    into.stretches.push_back({std::min(here.from, there.from) - margin, std::max(here.to, there.to) + margin,
                              std::max(here.scale, there.scale)});
  }
}

/// A search costs some hundred times what the formulas do.
Index probe_count(const Law& law, bool searches) {
  constexpr Index kAlongOne = 257, kOverSeveral = 2000, kSearchesAlongOne = 33, kSearchesOverSeveral = 125;
  if (std::popcount(law.parents()) > 1) return searches ? kSearchesOverSeveral : kOverSeveral;
  return searches ? kSearchesAlongOne : kAlongOne;
}

}  // namespace

MassProfile mass_profile(const Law& law, const Region& region, bool on_line, double tail) {
  const MassLocator locate(law, on_line, tail);
  const ProbeGrid probe(region, law.parents(), probe_count(law, locate.may_search()));
  std::vector<MassProfile> members(probe.size(), {NAN, NAN});
  MassProfile all;
  Index lowest = -1, highest = -1;
  for (Index i = 0; i < probe.size(); ++i) {
    Values at{};
    if (probe.place(probe.fractions(i), at)) members[i] = locate(at);
    if (members[i].low < all.low) all.low = members[lowest = i].low;
    if (members[i].high > all.high) all.high = members[highest = i].high;
  }
  if (lowest < 0 || highest < 0) throw CannotDiscretize("the density is nowhere positive and finite");
  const MassProfile &at_lowest = members[lowest], &at_highest = members[highest];
  all.low = -probe.maximize(lowest, [&](const Values& at) { return -locate(at).low; });
  all.high = probe.maximize(highest, [&](const Values& at) { return locate(at).high; });

  // The edge of a cut may lie a whole step past the last point, and no climb can follow it.
  const double overshoot = (law.parents() & region.cut_variables) != 0 ? 1 : 0;
  double low_step = 0, high_step = 0;
  for (Index i = 0; i < probe.size(); ++i) {
    const auto& bumps = members[i].stretches;
    all.stretches.insert(all.stretches.end(), bumps.begin(), bumps.end());
    for (const Index next : probe.neighbours(i)) {
      low_step = std::fmax(low_step, std::abs(members[next].low - members[i].low));
      high_step = std::fmax(high_step, std::abs(members[next].high - members[i].high));
      add_passage(members[i], members[next], overshoot, all);
    }
  }
  for (const Values& at : region.landmarks) {
    const MassProfile member = locate(at);
    all.stretches.insert(all.stretches.end(), member.stretches.begin(), member.stretches.end());
    if (member.low < all.low) add_passage(member, at_lowest, 0, all);
    if (member.high > all.high) add_passage(member, at_highest, 0, all);
    all.low = std::fmin(all.low, member.low);
    all.high = std::fmax(all.high, member.high);
  }
  if (overshoot > 0) {
    all.low = std::fmax(all.low - low_step, on_line ? -kInfinity : law.support.low.value());
    all.high = std::fmin(all.high + high_step, on_line ? kInfinity : law.support.high.value());
  }
  std::erase_if(all.stretches,
                [](const Stretch& s) { return !(s.scale > 0) || !std::isfinite(s.to - s.from); });
  return all;
}

}  // namespace pirp::model

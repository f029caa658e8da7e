#include "host/model/laws/restriction.hpp"

#include <fmt/format.h>

#include "host/model/laws/censored_density.hpp"
#include "host/model/laws/derived_law.hpp"
#include "host/model/laws/formulas.hpp"

namespace pirp::model {
namespace {

/// A smaller mass has lost digits to underflow.
constexpr double kLeastKeptMass = 1e-300;
/// A mass is a difference of tails. Under this share of those, their own error would show in it.
constexpr double kLeastShareOfTail = 1e-9;

/// The values of a law between two ends. An end such as 0.1 * n carries rounding.
SymbolicInterval values_between(const Law& law, const SymbolicInterval& ends) {
  if (!law.discrete) return ends;
  return {-floor(kEdgeRounding - ends.low), floor(ends.high + kEdgeRounding)};
}

/// The tails just before and after some values of a law, and at its variable once that is kept between them.
struct TailsAround {
  Tails start, end, here;

  TailsAround(const Law& law, const Tails& tails, const SymbolicInterval& values, const Expr& place) {
    const Expr &y = law.variable, before = law.discrete ? values.low - 1 : values.low;
    start = tails.at(y, before);
    end = tails.at(y, values.high);
    here = tails.at(y, clamp(place, before, values.high));
  }
};

Check order_check(const SymbolicInterval& ends, bool may_meet, const char* key) {
  return {may_meet ? ends.low <= ends.high : ends.low < ends.high, ends.high,
          fmt::format("the upper end of {} must lie above the lower", key)};
}

void narrow_support(Law& law, const SymbolicInterval& values) {
  law.support = law.support.overlap(values);
  std::erase_if(law.breaks, [&](const Expr& at) {
    return at.value() <= law.support.low.value() || at.value() >= law.support.high.value();
  });
}

/// Each bump moves to the nearest place in the support. From far in a tail, the density falls faster than the
/// bump's own scale says: over about the inverse of its height.
std::vector<Bump> bumps_within(const Law& law) {
  const auto& [low, high] = law.support;
  std::vector<Bump> bumps;
  for (const Bump& bump : law.bumps) {
    const Expr nearest = clamp(bump.centre, low, high), own = min(bump.scale, (high - low) / 4);
    const Expr inverse_height = exp(-substitute(law.log_density, {{law.variable, nearest}})),
               steep = min(own, inverse_height);
    bumps.push_back({clamp(bump.centre, low + own, high - own), own, bump.spread});
    bumps.push_back(
        {clamp(bump.centre, low + steep, high - steep), min(own, inverse_height / 2), bump.spread});
  }
  return bumps;
}

Law censored_count(const Law& law, const Tails& tails, const SymbolicInterval& ends) {
  const Expr& y = law.variable;
  const auto [low, high] = values_between(law, ends);
  Law result = law;
  for (const auto& [end, whole] : {std::pair{ends.low, low}, std::pair{ends.high, high}}) {
    result.checks.push_back({select(equal(end, whole), 1, abs(end - whole) <= kEdgeRounding), end,
                             "the end at which a count is censored must be a whole number"});
  }
  result.support = law.support.clamped({low, high});
  result.reach = law.reach.clamped({low, high});
  result.log_density =
      select(low + 1 <= y, select(y <= high - 1, law.log_density, log(tails.at(y, high - 1).above)),
             log(tails.at(y, low).below));
  const Expr has_begun = low <= y, goes_on = y < high;
  const auto within = [&](const Expr& tail, double before) {
    return select(has_begun, select(goes_on, tail, 1 - before), before);
  };
  result.tails = {within(tails.below, 0), within(tails.above, 1)};
  return result;
}

}  // namespace

Law conditioned(const Law& law, const Tails& tails, const SymbolicInterval& ends) {
  const SymbolicInterval values = values_between(law, ends);
  const TailsAround around(law, tails, values, law.variable);
  const Expr mass = max(mass_between(around.start, around.end), kLeastKeptMass);
  Law result = law;
  narrow_support(result, values);
  result.log_density = law.log_density - log(mass);
  const Substitution deeper = {{tail_depth(), tail_depth() - log(mass)}};
  const SymbolicInterval reach{substitute(law.reach.low, deeper), substitute(law.reach.high, deeper)};
  result.reach = reach.clamped(result.support);
  result.tails = {mass_between(around.start, around.here) / mass,
                  mass_between(around.here, around.end) / mass};
  result.bumps = bumps_within(result);
  derive_from(result, law, ends);
  return result;
}

Law truncated(const Law& law, const SymbolicInterval& ends) {
  const SymbolicInterval values = values_between(law, ends);
  const std::optional<Tails> tails = tails_of(law);
  Law result = tails ? conditioned(law, *tails, ends) : law;
  result.checks.push_back(order_check(ends, law.discrete, "truncate"));
  if (tails) {
    derive_from(result, law, ends, transitions_at(std::array{ends.low, ends.high}, law));
    const TailsAround around(law, *tails, values, 0);
    const Expr mass = mass_between(around.start, around.end);
    result.checks.push_back(
        {kLeastKeptMass + kLeastShareOfTail * min(around.end.below, around.start.above) < mass, mass,
         "the mass that truncate leaves must be positive, and not lost in rounding"});
    return result;
  }
  narrow_support(result, values);
  result.forget_family();
  result.normalized = false;
  result.reach = result.support;
  const auto& [low, high] = result.support;
  result.checks.push_back(
      {law.discrete ? low <= high : low < high, 0, "the mass that truncate leaves must be positive"});
  return result;
}

std::optional<Law> censored(const Law& law, const SymbolicInterval& ends) {
  const std::optional<Tails> tails = tails_of(law);
  if (!tails) return {};
  Law result = (law.discrete ? censored_count : censored_density)(law, *tails, ends);
  result.checks.push_back(order_check(ends, false, "censor"));
  derive_from(result, law, ends, transitions_at(std::array{ends.low, ends.high}, law));
  result.is_censored = !result.origin.empty();
  return result;
}

}  // namespace pirp::model

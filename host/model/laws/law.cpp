#include "host/model/laws/law.hpp"

#include <algorithm>

#include "host/model/laws/family.hpp"

namespace pirp::model {
namespace {

Tails at_finite(const Tails& tails, const Expr& x, const Expr& place) {
  return {substitute(tails.below, {{x, place}}), substitute(tails.above, {{x, place}})};
}

}  // namespace

Tails Tails::from_outer(const Expr& is_left, const Expr& outer_mass) {
  return {select(is_left, outer_mass, 1 - outer_mass), select(is_left, 1 - outer_mass, outer_mass)};
}

Expr Tails::mass_between(const Expr& x, const Expr& from, const Expr& to) const {
  return model::mass_between(at_finite(*this, x, from), at_finite(*this, x, to));
}

Expr mass_between(const Tails& start, const Tails& end) {
  return max(select(start.below < 0.5, end.below - start.below, start.above - end.above), 0);
}

Tails Tails::at(const Expr& x, const Expr& place) const {
  const Expr is_infinite = equal(abs(place), kInfinity);
  const Tails finite = at_finite(*this, x, place);
  return {select(is_infinite, 0 < place, finite.below), select(is_infinite, place < 0, finite.above)};
}

Expr Law::valid() const {
  Expr all = 1;
  for (const Check& check : checks) all *= check.holds;
  return all;
}

Law Law::with(const Substitution& replacements) const {
  Law law = *this;
  std::vector<Expr*> parts = {&law.variable,    &law.support.low, &law.support.high,
                              &law.log_density, &law.reach.low,   &law.reach.high};
  if (law.tails) parts.insert(parts.end(), {&law.tails->below, &law.tails->above});
  if (law.coding) parts.insert(parts.end(), {&law.coding->value, &law.coding->place});
  if (law.determined) parts.push_back(&*law.determined);
  for (Expr& argument : law.arguments) parts.push_back(&argument);
  for (Expr& transition : law.transitions) parts.push_back(&transition);
  for (Expr& place : law.breaks) parts.push_back(&place);
  for (Bump& bump : law.bumps) parts.insert(parts.end(), {&bump.centre, &bump.scale, &bump.spread});
  for (Check& check : law.checks) parts.insert(parts.end(), {&check.holds, &check.value});
  for (Expr* part : parts) *part = substitute(*part, replacements);
  for (Law& component : law.components) component = component.with(replacements);
  for (Law& source : law.origin) source = source.with(replacements);
  return law;
}

Substitution Law::parents_at(const Values& values) const {
  Substitution others = at_point(std::span(values).first(kDraw));
  std::erase_if(others, [&](const auto& pair) { return pair.first.same(variable); });
  return others;
}

Law Law::shifted(const Expr& offset) const {
  if (offset.is(0)) return *this;
  Law law = with({{variable, variable - offset}});
  law.variable = variable;
  law.forget_family();
  for (Expr* end : {&law.support.low, &law.support.high, &law.reach.low, &law.reach.high}) {
    if (!std::isinf(end->value())) *end += offset;
  }
  for (Expr& place : law.breaks) place += offset;
  for (Bump& bump : law.bumps) bump.centre += offset;
  return law;
}

std::vector<Expr> Law::all_breaks() const {
  std::vector<Expr> all = breaks;
  for (const Expr& end : {support.low, support.high}) {
    if (!std::isinf(end.value())) all.push_back(end);
  }
  return all;
}

Mask Law::parents() const {
  return (log_density.mask() | support.low.mask() | support.high.mask() | valid().mask()) & ~variable.mask();
}

bool Law::is_part_of_vector() const { return family != nullptr && family->traits.is_vector; }

std::optional<Expr> Law::moment(int power) const {
  if (power == 0) return 1;
  return family == nullptr ? std::nullopt : family->moment(*this, power);
}

void Law::forget_family() {
  family = nullptr;
  components.clear();
  origin.clear();
  is_censored = false;
  transitions.clear();
}

void Law::add_breaks_of(const Expr& integrand) {
  if (discrete) return;
  // A function of a coded value has its steps where that value is.
  for (Expr place :
       find_breaks(coding ? substitute(integrand, {{coding->value, variable}}) : integrand, variable)) {
    if (coding) {
      place = is_unplaced(place, variable) ? substitute(place, {{variable, coding->value}})
                                           : substitute(coding->place, {{variable, place}});
    }
    const bool outside = place.value() <= support.low.value() || place.value() >= support.high.value();
    const auto is_same = [&](const Expr& known) { return known.same(place); };
    has_integrand_breaks |= !outside;
    if (!outside && std::ranges::none_of(breaks, is_same)) breaks.push_back(place);
  }
}

std::optional<NaturalForm> natural_form(const Law& law) {
  const auto terms = separate(law.log_density, law.variable);
  if (!terms) return {};
  NaturalForm form;
  for (const Term& term : *terms) {
    if (term.feature.is_constant()) {
      form.log_scale += term.feature * term.coefficient;
    } else if (term.coefficient.is_constant()) {
      form.log_base += term.feature * term.coefficient;
    } else {
      form.terms.push_back(term);
    }
  }
  return form;
}

numerics::Interval enclosure(const Expr& formula, std::span<const numerics::Interval> ranges) {
  std::vector<numerics::Interval> all(kVariables, numerics::Interval::whole_line());
  std::ranges::copy(ranges, all.begin());
  numerics::Interval found;
  Function(formula).evaluate<numerics::Interval>(all, {&found, 1});
  return found;
}

Law make_density(const Expr& log_density, const SymbolicInterval& support, bool discrete,
                 const Expr& variable) {
  Law law{.variable = variable, .discrete = discrete, .normalized = false, .support = support};
  law.log_density = log_density;
  law.reach = support;
  law.singular = true;
  if (!discrete) law.breaks = find_breaks(log_density, variable);
  std::erase_if(law.breaks, [&](const Expr& at) { return at.same(support.low) || at.same(support.high); });
  law.checks = {{discrete ? support.low <= support.high : support.low < support.high, support.high,
                 "the upper end of the support must lie above the lower"}};
  return law;
}

}  // namespace pirp::model

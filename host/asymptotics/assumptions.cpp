#include "host/asymptotics/assumptions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/asymptotics/stated/over_rows.hpp"
#include "host/model/joint.hpp"
#include "host/model/quadrature/mass_profile.hpp"
#include "host/model/quadrature/prior_quadrature.hpp"
#include "host/model/quadrature/steps.hpp"
#include "host/numerics/not_computable.hpp"
#include "host/numerics/sample_points.hpp"
#include "host/numerics/vectors.hpp"

namespace pirp::asymptotics {

using namespace model;
using numerics::NotComputable;

namespace {

/// The likely values of a nuisance parameter are the nodes of a rule of this size.
constexpr int kLikelyNodes = 16;
/// A law's arguments are checked at about this many points.
constexpr Index kValidityProbes = 129;
/// A break is a jump, and no kink, if the log density changes by over kJump across a relative step of
/// kAcrossBreak. A break nearer 0 than kSmallPlace takes the step of one there.
constexpr double kJump = 1e-3, kAcrossBreak = 1e-9, kSmallPlace = 1e-3;
/// The information about a moving end is finite if the density falls as a power above 1 of the distance to
/// it. Below the second power, that information lies too close to the end to be integrated.
constexpr double kLeastFinitePower = 1 + 1e-5, kLeastIntegrablePower = 1.4;

/// Generic points are so many, and a nuisance parameter's values among them are this far into its rule.
constexpr double kGenericQuantiles[] = {0.62, 0.27, 0.83};

/// Whether the length of some loop in a formula changes with n.
bool has_loop_to_n(const Syntax& tree, const Spec& spec) {
  return (tree.name == kRange && spec.mentions(tree, "n")) ||
         std::ranges::any_of(tree.arguments, [&](const Syntax& part) { return has_loop_to_n(part, spec); });
}

/// Adds values of the nuisance parameters to points of the domain.
Table with_nuisances(const Table& points, const Instance& instance) {
  std::vector<DiscreteMeasure> rules;
  for (const FreeParameter& parameter : std::span(instance.parameters).subspan(instance.dimension))
    rules.push_back(plain_prior_quadrature(parameter, kLikelyNodes));
  Table all{static_cast<int>(instance.parameters.size())};
  for (Index i = 0; i < points.size(); ++i) {
    all.push_back(points[i]);
    for (Index turn = i; const DiscreteMeasure& rule : rules)
      all.values.push_back(rule.quantile(kGenericQuantiles[turn++ % std::size(kGenericQuantiles)]));
  }
  return all;
}

/// Checks what does not depend on other statistics.
void refuse_invalid(const Output& output, const Instance& instance) {
  for (const Check& check : output.law.checks) {
    if (check.holds.uses(~first_variables(kFirstOutput))) continue;
    const Function holds(check.holds);
    ProbeGrid(instance.region, check.holds.mask(), kValidityProbes).for_each([&](const Values& at) {
      if (holds(at) == 1) return;
      output.source->fail(
          check.complaint(Function(check.value)(at), output.row, instance.describe(at, check.holds.mask())));
    });
  }
}

/// Whether an end that has been clamped to a constant lies on that, and so does not move.
bool is_pinned(const Expr& end, double place) {
  const auto pins = [&](const Expr& side) { return side.is(place) || is_pinned(side, place); };
  return (end.is(Op::kMin) || end.is(Op::kMax)) && std::ranges::any_of(end.operands(), pins);
}

/// Whether a density falls at least as this power of the distance to an end of its support, wherever the end
/// is finite.
bool vanishes_at(const Law& law, const Expr& end, double inwards, double power, const Region& region) {
  // The power is read off between two distances, as shares of the end's size.
  constexpr double kFar = 1e-6, kNear = 1e-8;
  const Function place(end), log_density(law.log_density);
  bool vanishes = true;
  ProbeGrid(region, law.parents(), kValidityProbes).for_each([&](Values at) {
    const double edge = place(at);
    const auto at_depth = [&](double share) {
      at[index_of(law.variable)] = edge + inwards * share * std::max(std::abs(edge), 1.0);
      return log_density(at);
    };
    if (std::isfinite(edge) && !is_pinned(end, edge))
      vanishes &= at_depth(kNear) <= at_depth(kFar) - power * std::log(kFar / kNear);
  });
  return vanishes;
}

/// Whether a break may be more than a kink, at these values of the parameters.
bool may_jump(const Law& law, const Expr& place, const Values& typical) {
  if (((law.parents() | (place.mask() & ~law.variable.mask())) >> kFirstOutput) != 0) return false;
  const Function log_density(law.log_density_anywhere());
  const auto jumps_at = [&](double at) {
    Values below = typical, above = typical;
    const double step = kAcrossBreak * std::max(std::abs(at), kSmallPlace);
    below[index_of(law.variable)] = at - step;
    above[index_of(law.variable)] = at + step;
    return std::abs(log_density(below) - log_density(above)) > kJump;
  };
  if (!is_unplaced(place, law.variable)) return jumps_at(Function(place)(typical));
  const MassProfile mass = mass_profile(law.at_parents(typical), Region{}, false, kNegligibleTail);
  const auto places =
      place_steps(substitute(place, law.parents_at(typical)), law.variable, {mass.low, mass.high});
  return !places || std::ranges::any_of(*places, jumps_at);
}

}  // namespace

std::vector<int> unknowns(const Instance& instance) {
  std::vector<int> found;
  for (int i = 0; i < std::ssize(instance.parameters); ++i) {
    const FreeParameter& p = instance.parameters[i];
    if (p.role == Role::kTarget || (p.role == Role::kHidden && p.is_continuous())) found.push_back(i);
  }
  return found;
}

Spec without_grids(Spec spec) {
  for (Parameter& parameter : spec.parameters) {
    if (parameter.role == Role::kTarget) parameter.points = 0;
  }
  return spec;
}

Table generic_parameters(const Instance& instance) {
  const std::vector<Point> points = numerics::generic_points(instance.domain, std::size(kGenericQuantiles));
  return with_nuisances(numerics::table_of(points, instance.dimension), instance);
}

Table spread_parameters(const Instance& instance, Index count) {
  return with_nuisances(numerics::scattered_points(instance.domain, count), instance);
}

void refuse_listed_parameters(const Instance& instance) {
  for (const FreeParameter& parameter : std::span(instance.parameters).first(instance.dimension)) {
    if (!parameter.is_range)
      throw NotComputable(parameter.name + " takes only listed values, so it has no density");
  }
}

Values check_laws(Instance& instance) {
  const bool is_written_out = can_write_out(instance);
  if (!is_written_out) check_rows(instance, spread_parameters(instance, kValidityProbes));
  Values typical{};
  if (instance.is_wide()) return typical;
  for (int i = instance.dimension; i < std::ssize(instance.parameters); ++i) {
    const FreeParameter& parameter = instance.parameters[i];
    const DiscreteMeasure rule = plain_prior_quadrature(parameter, kLikelyNodes);
    instance.region.extents[i] = Extent::of(rule.points.values, !parameter.is_continuous());
    typical[i] = rule.points.values[std::ranges::max_element(rule.weights) - rule.weights.begin()];
  }
  if (instance.observation) {
    refuse_invalid(
        {.law = *instance.observation, .source = &instance.spec.observations[0].definition.formula},
        instance);
  } else if (is_written_out) {
    for (const Output& output : stated_law(instance).outputs) refuse_invalid(output, instance);
  }
  return typical;
}

void refuse_changes_with_n(const Spec& spec) {
  if (spec.n.empty()) throw NotComputable("the model has no n");
  const auto check = [&](std::span<const Formula> formulas, const std::string& what) {
    if (std::ranges::any_of(formulas,
                            [&](const Formula& formula) { return spec.mentions(formula.tree, "n"); }))
      throw NotComputable(what + " changes with n");
  };
  const auto check_law = [&](const Definition& law, const std::string& what) {
    for (const Formula* formula : law.formulas()) check({formula, 1}, what);
  };
  const auto check_fixed = [&](const Quantity& quantity) {
    if (quantity.fixed) check({&*quantity.fixed, 1}, "the value of " + quantity.name);
  };
  check(spec.where, "the domain");
  check(spec.subject_to, "a constraint");
  std::ranges::for_each(spec.statistics, check_fixed);
  for (const Parameter& parameter : spec.parameters) {
    check_fixed(parameter);
    check(parameter.range, "the range of " + parameter.name);
    if (parameter.size) check({&*parameter.size, 1}, "the size of " + parameter.name);
    check(parameter.values, "the list of " + parameter.name);
    if (parameter.prior && parameter.role != Role::kTarget) check_law(*parameter.prior, "a prior");
  }
  for (const Statistic& observation : spec.observations)
    check_law(observation.definition, "the law of one draw");
  const auto grows = [&](const Formula& formula) { return has_loop_to_n(formula.tree, spec); };
  if (std::ranges::any_of(spec.definitions, grows, &NamedFormula::formula) ||
      std::ranges::any_of(spec.statistics,
                          [&](const Statistic& statistic) { return grows(statistic.definition.formula); }))
    throw NotComputable("the length of a vector changes with n");
}

void refuse_moving_support(const Law& law, const Instance& instance, const Values& typical,
                           const std::string& name) {
  Mask unknown = 0;
  for (const int variable : unknowns(instance)) unknown |= Mask{1} << variable;
  const std::string moves = "the support of " + name + " moves with the parameters",
                    has_none = moves + ", so it has no Fisher information";
  const auto moves_a_jump = [&](const Expr& place) {
    return place.uses(unknown) && may_jump(law, place, typical);
  };
  if (std::ranges::any_of(law.breaks, moves_a_jump)) throw NotComputable(has_none);

  const Expr &low = law.support.low, &high = law.support.high;
  if (!low.uses(unknown) && !high.uses(unknown)) return;
  if (law.discrete) throw NotComputable(has_none);
  // The probes know the ranges of parameters only.
  if ((law.parents() >> kFirstOutput) != 0)
    throw NotComputable(moves + ", so it may have no Fisher information");
  const auto ends_vanish = [&](double power) {
    return (!low.uses(unknown) || vanishes_at(law, low, 1, power, instance.region)) &&
           (!high.uses(unknown) || vanishes_at(law, high, -1, power, instance.region));
  };
  if (ends_vanish(kLeastIntegrablePower)) return;
  if (!ends_vanish(kLeastFinitePower)) throw NotComputable(has_none);
  throw NotComputable(moves + ", and its Fisher information lies too close to the end to be integrated");
}

}  // namespace pirp::asymptotics

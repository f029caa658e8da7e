#include "host/model/instance.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/expr/roughness.hpp"
#include "host/expr/suggestion.hpp"
#include "host/numerics/sample_points.hpp"
#include "pirp/error.hpp"

namespace pirp::model {
namespace {

/// How many points are tried for a cost that is not finite, and for the size of a cut's formula.
constexpr Index kCostProbes = 1024, kScaleProbes = 64;
/// A domain that holds none of this many points counts as empty.
constexpr Index kMostProbes = 1'000'000;
/// A cut is scaled to order 1, and kept finite, so that searches can follow its slope.
constexpr double kLargestExcess = 1e3;

/// A message lists so many coordinates of a point.
constexpr std::size_t kMostDescribed = 24;

/// About `count` points that differ in the given variables, within the domain's cuts or regardless of them.
void for_each_probe(const Instance& instance, Mask variables, Index count, bool is_cut,
                    const std::function<void(std::span<const double>)>& visit) {
  if (!instance.is_wide()) {
    const Region uncut{instance.region.extents};
    return ProbeGrid(is_cut ? instance.region : uncut, variables, count).for_each(visit);
  }
  const Table points =
      numerics::scattered_points(is_cut ? instance.domain : Domain{instance.domain.axes}, count);
  for (Index i = 0; i < points.size(); ++i) visit(points[i]);
}

/// A function that is positive exactly where a condition fails. A strict one fails on its edge too.
Expr excess_of(const Syntax& tree, const Formula& source, const Scope& scope, bool& strict) {
  if (tree.name == "&&" || tree.name == "||") {
    const Expr first = excess_of(tree.arguments[0], source, scope, strict);
    return {tree.name == "&&" ? Op::kMax : Op::kMin, first,
            excess_of(tree.arguments[1], source, scope, strict)};
  }
  if (!tree.name.starts_with('<') && !tree.name.starts_with('>')) {
    source.fail("expected an inequality, such as a + b <= 1");
  }
  strict |= tree.name.size() == 1;
  // Between vectors, it must hold for every element.
  const int low = tree.name[0] == '<' ? 0 : 1;
  const Syntax gap{Syntax::kCall, 0, "-", {tree.arguments[low], tree.arguments[1 - low]}};
  return scope.expression({Syntax::kCall, 0, "max", {gap}}, source);
}

/// In the parameters, throughout their ranges.
bool is_polynomial(const Expr& formula, const Instance& instance) {
  std::vector<numerics::Interval> ranges;
  for (const Axis& axis : std::span(instance.domain.axes).first(instance.is_wide() ? 0 : instance.dimension))
    ranges.emplace_back(axis.low, axis.high);
  const auto varies = [](const Expr& e) { return e.uses(~kAnyIndex); };
  return std::ranges::all_of(all_nodes({&formula, 1}), [&](const Expr& e) {
    if (!varies(e) || e.operands().empty()) return true;
    if (e.is(kElement)) return !varies(e[0]) && !varies(e[1]);
    if (e.is(Op::kDivide)) return !varies(e[1]);
    if (e.is(Op::kAbs) && !e.uses(kAnyIndex | kAnyInput)) {
      const numerics::Interval inside = enclosure(e[0], ranges);
      return inside.low >= 0 || inside.high <= 0;
    }
    return !has_scale(e) && !e.is(Op::kSelect);
  });
}

/// Visits the parts of `a && b`, which is also what `x < y < z` means.
void for_each_clause(const Syntax& tree, const std::function<void(const Syntax&)>& visit) {
  if (tree.name != "&&") return visit(tree);
  for (const Syntax& part : tree.arguments) for_each_clause(part, visit);
}

void add_constraint(const Syntax& tree, const Formula& source, Instance& instance) {
  const auto is_mean = [](const Syntax& side) { return side.name == "E" && side.arguments.size() == 1; };
  if ((!tree.name.starts_with('<') && !tree.name.starts_with('>')) ||
      is_mean(tree.arguments[0]) == is_mean(tree.arguments[1])) {
    source.fail("expected a bound on a mean, such as E(x^2) <= 1");
  }
  const int side = is_mean(tree.arguments[0]) ? 0 : 1;
  const double sign = (tree.name[0] == '<') == (side == 0) ? 1 : -1;
  const Expr cost = instance.scope.expression(tree.arguments[side].arguments[0], source);
  const double budget = instance.scope.expression(tree.arguments[1 - side], source).value();
  if (!std::isfinite(budget)) source.fail("the bound must be a finite constant");
  const Mask interest = instance.interest();
  if (cost.uses(~interest)) source.fail("only parameters of interest may be constrained");
  const Function price(sign * cost);
  for_each_probe(instance, interest, kCostProbes, true, [&](std::span<const double> at) {
    if (!std::isfinite(price(at)))
      source.fail("the cost is not finite at " + instance.describe(at, interest));
  });
  instance.constraints.push_back(
      {price, sign * budget, fmt::format("{}: \"{}\"", source.place, source.text)});
  instance.constraint_signs.push_back(sign);
  instance.costs.push_back(cost);
}

/// Before any of it is listed.
void refuse_large_grid(const Spec& spec, const Scope& constants) {
  double size = 1;
  for (const Parameter& parameter : spec.parameters) {
    if (parameter.role != Role::kTarget) continue;
    auto listed = static_cast<double>(std::max({parameter.points, std::ssize(parameter.values), Index{1}}));
    if (parameter.is_whole) {
      const Index length = length_of(parameter, constants);
      const double width =
          constants.numbers(parameter.range[1], length)[0] - constants.numbers(parameter.range[0], length)[0];
      if (std::isfinite(width)) listed = std::max(listed, width + 1);
    }
    size *= std::pow(listed, larger(length_of(parameter, constants), Index{1}));
    if (size > kMaxGridPoints)
      throw InputError(fmt::format("{}: the grid has over {} points", parameter.place, kMaxGridPoints));
  }
}

/// The law of one draw, if that is one number with a variable for each parameter.
std::optional<Law> plain_observation(const Instance& instance) {
  if (instance.spec.observations.size() != 1 || instance.is_wide() || !instance.spec.functions.empty())
    return {};
  const Statistic& observation = instance.spec.observations[0];
  const StatedLaw stated(observation.definition, instance.scope, observation.name);
  if (stated.shape().rank() > 0) return {};
  return stated.laws(0, kDraw)[0];
}

std::vector<std::string> names_of_interest(const Instance& instance) {
  std::vector<std::string> names(instance.dimension);
  for (int k = 0; k < instance.dimension; ++k) names[k] = instance.parameters[k].name;
  return names;
}

}  // namespace

void Instance::add_parameters(const Setting& setting) {
  const Scope constants = scope;
  std::vector<const Parameter*> order;
  for (const Parameter& parameter : spec.parameters) order.push_back(&parameter);
  std::stable_partition(order.begin(), order.end(),
                        [](const Parameter* p) { return p->role == Role::kTarget; });
  for (const Parameter* parameter : order) {
    const Index length = length_of(*parameter, constants), first = std::ssize(parameters);
    if (first + larger(length, Index{1}) > kMaxParameters)
      throw InputError(fmt::format("{}: a model may have {} parameters", parameter->place, kMaxParameters));
    const bool is_fixed = parameter->role == Role::kFixed || parameter->role == Role::kEach;
    const std::vector<double> fixed = parameter->fixed ? constants.numbers(*parameter->fixed, length)
                                      : is_fixed       ? std::vector{setting.values.at(parameter->name)}
                                                       : std::vector<double>();
    std::vector<Expr> entries;
    if (parameter->is_conditional && !spec.fit_priors)
      throw InputError(
          fmt::format("{}: this command takes no prior that depends on other parameters", parameter->place));
    for (FreeParameter& free : parameter->is_conditional
                                   ? fitted_parameter(*parameter, constants, *spec.fit_priors(setting))
                                   : read_parameter(*parameter, constants)) {
      const Index component = std::ssize(entries);
      if (is_fixed) {
        check_fixed(free, fixed[component]);
        entries.emplace_back(given.emplace_back(free.name, fixed[component]).second);
        continue;
      }
      // In a wide model the variable is only a name for the prior's argument.
      const auto variable = static_cast<int>((first + component) % kMaxScalarParameters);
      if (!parameter->is_conditional) read_prior(*parameter, constants, component, variable, free);
      entries.push_back(free.dependence.value.value_or(Expr::variable(variable)));
      region.extents[variable] =
          free.values.empty() ? Extent{free.low, free.high} : Extent::of(free.values, true);
      if (free.role == Role::kTarget) domain.axes.push_back(free);
      parameters.push_back(std::move(free));
    }
    scope.set(parameter->name, length == 0 ? Array{entries[0]} : Array::of_entries(entries, {}));
    const Mask kind = parameter->role == Role::kTarget ? kInterestInput : kOtherInput;
    if (!is_fixed) inputs_.push_back(Array::of_input(first, {length}, kind, parameter->name));
  }
  dimension = static_cast<int>(domain.axes.size());
  if (is_wide()) scope = vector_scope();
  region.is_open = spec.is_open;
}

bool Instance::has_dependent_priors() const {
  return std::ranges::any_of(parameters, [](const FreeParameter& parameter) {
    return parameter.dependence.value || parameter.dependence.log_tilt;
  });
}

Scope Instance::vector_scope() const {
  Scope whole = scope;
  whole.keeps_sums = true;
  whole.forgiving = 0;
  for (const Array& input : inputs_) whole.set(input.name, input);
  return whole;
}

Scope constant_scope(const Spec& spec, const Setting& setting) {
  Scope scope{.arrays = spec.data_arrays};
  for (const NamedFormula& definition : spec.definitions)
    scope.definitions[definition.name] = &definition.formula;
  for (const DeclaredFunction& function : spec.functions) {
    scope.functions[function.name] = [&function](std::span<const Array>, const Formula& source) -> Array {
      source.fail(function.name +
                  " is your own code, which only the laws of statistics and observations can use, and only "
                  "on sampled columns");
    };
  }
  for (const Constant& constant : spec.constants)
    scope.names[constant.name] = setting.values.at(constant.name);
  if (setting.n) scope.names["n"] = static_cast<double>(*setting.n);
  return scope;
}

Instance::Instance(const Spec& spec, const Setting& setting)
    : spec(spec), n(setting.n), scope(constant_scope(spec, setting)) {
  for (const Constant& constant : spec.constants) {
    if (constant.reported) given.emplace_back(constant.name, setting.values.at(constant.name));
  }
  refuse_large_grid(spec, scope);
  add_parameters(setting);
  for (const Statistic& statistic : spec.statistics) {
    if (statistic.role == Role::kFixed) given.emplace_back(statistic.name, scope.number(*statistic.fixed));
    if (statistic.role == Role::kEach) given.emplace_back(statistic.name, setting.values.at(statistic.name));
  }
  for (const Formula& condition : spec.where) {
    for_each_clause(condition.tree, [&](const Syntax& clause) {
      bool strict = false;
      const Expr excess = excess_of(clause, condition, scope, strict);
      if (excess.uses(~interest())) condition.fail("only parameters of interest may be cut");
      cut(excess, strict);
    });
    if (spread(1).size() == 0) condition.fail("no value of the parameters is left");
    scope.forgiving = interest();
  }
  for (const Formula& bound : spec.subject_to) {
    for_each_clause(bound.tree, [&](const Syntax& clause) { add_constraint(clause, bound, *this); });
  }
  observation = plain_observation(*this);
}

std::optional<double> Instance::fixed_value(const std::string& name) const {
  const auto found = std::ranges::find(given, name, &Named<double>::value_type::first);
  return found == given.end() ? std::nullopt : std::optional(found->second);
}

void Instance::cut(const Expr& excess, bool strict) {
  const Function raw(excess);
  double scale = 0;
  for_each_probe(*this, excess.mask(), kScaleProbes, false, [&](std::span<const double> at) {
    if (std::isfinite(raw(at))) scale = std::max(scale, std::abs(raw(at)));
  });
  const Expr scaled = excess / (scale > 0 ? scale : 1) + (strict ? 4 * Domain::kCutSlack : 0);
  domain.cuts.emplace_back(
      Function(select(equal(scaled, scaled), clamp(scaled, -kLargestExcess, kLargestExcess), 1)));
  domain.cuts_may_hide_features |= !is_polynomial(scaled, *this);
  cuts.push_back(scaled);
  region.cuts = domain.cuts;
  region.cut_variables = interest();
}

Table Instance::spread(Index count) const {
  if (is_wide()) return numerics::scattered_points(domain, count);
  Table points{dimension};
  for (Index budget = count; 2 * points.size() < count && budget < kMostProbes; budget *= 8) {
    points.values.clear();
    const ProbeGrid probe(region, first_variables(dimension), budget);
    probe.for_each([&](const Values& at) { points.push_back(std::span(at).first(dimension)); });
    if (domain.cuts.empty()) break;
  }
  return points;
}

std::string Instance::describe(std::span<const double> values, Mask variables) const {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const Mask as_input = parameters[i].role == Role::kTarget ? kInterestInput : kOtherInput;
    if ((variables & (as_input | (is_wide() ? 0 : Mask{1} << i))) == 0) continue;
    const std::optional<Expr>& value = parameters[i].dependence.value;
    parts.push_back(
        fmt::format("{} = {:.10g}", parameters[i].name, value ? Function(*value)(values) : values[i]));
  }
  if (parts.size() > kMostDescribed) {
    parts.resize(kMostDescribed);
    parts.back() = "...";
  }
  for (const auto& [name, value] : given) parts.push_back(fmt::format("{} = {:.10g}", name, value));
  if (n) parts.push_back(fmt::format("n = {}", *n));
  return fmt::format("{}", fmt::join(parts, ", "));
}

Table Instance::points_of(const Coordinates& coordinates, const std::string& option) const {
  return model::points_of(coordinates, names_of_interest(*this), option);
}

Coordinates Instance::coordinates_of(const Table& points) const {
  return model::coordinates_of(points, names_of_interest(*this));
}

Table points_of(const Coordinates& coordinates, const std::vector<std::string>& names,
                const std::string& option) {
  const auto dimension = static_cast<int>(names.size());
  if (coordinates.empty()) return {dimension};
  const std::size_t count = coordinates[0].second.size();
  Table points{dimension, std::vector<double>(count * dimension)};
  for (const auto& [name, values] : coordinates) {
    const auto place = std::ranges::find(names, name);
    if (place == names.end() && std::ranges::count(names, name + "[1]") > 0)
      throw InputError(fmt::format("{0}: {1} is a vector, so give {1}[1], {1}[2] and so on", option, name));
    if (place == names.end()) {
      throw InputError(
          fmt::format("{}: \"{}\" is no parameter of interest{}", option, name, suggestion(name, names)));
    }
    if (values.size() != count ||
        !std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) {
      throw InputError(fmt::format("{}: every point needs a finite value of {}", option, name));
    }
    for (Index i = 0; i < points.size(); ++i) points[i][place - names.begin()] = values[i];
  }
  for (const std::string& name : names) {
    if (std::ranges::count(coordinates, name, &Coordinates::value_type::first) != 1) {
      throw InputError(fmt::format("{}: every point needs one value of {}", option, name));
    }
  }
  return points;
}

Coordinates coordinates_of(const Table& points, const std::vector<std::string>& names) {
  Coordinates all;
  for (std::size_t k = 0; k < names.size() && points.size() > 0; ++k) {
    auto& values = all.emplace_back(names[k], std::vector<double>()).second;
    for (Index i = 0; i < points.size(); ++i) values.push_back(points[i][k]);
  }
  return all;
}

}  // namespace pirp::model

#include "host/model/instance.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/expr/suggestion.hpp"
#include "host/numerics/weights.hpp"
#include "pirp/error.hpp"

namespace pirp::model {
namespace {

/// A typed value names a listed one if they agree to the digits that pirp prints.
constexpr double kSameValue = 1e-12;
/// How many points are tried for a cost that is not finite, and for the size of a cut's formula.
constexpr Index kCostProbes = 1024, kScaleProbes = 64;
/// A domain that holds none of this many points counts as empty.
constexpr Index kMostProbes = 1'000'000;
/// A cut is scaled to order 1, and kept finite, so that searches can follow its slope.
constexpr double kLargestExcess = 1e3;

void read_values(const Parameter& parameter, const Scope& scope, FreeParameter& into) {
  std::map<double, double> listed;
  for (std::size_t i = 0; i < parameter.values.size(); ++i) {
    const double value = scope.number(parameter.values[i]);
    if (std::isinf(value)) parameter.values[i].fail("a value must be finite");
    listed[value] += parameter.weights.empty() ? 1 : parameter.weights[i];
  }
  for (const auto& [value, weight] : listed) {
    into.values.push_back(value);
    into.weights.push_back(weight);
  }
  numerics::normalize_weights(into.weights);
  into.low = into.values.front();
  into.high = into.values.back();
}

void read_range(const Parameter& parameter, const Scope& scope, FreeParameter& into) {
  const double low = into.low = scope.number(parameter.range[0]);
  const double high = into.high = scope.number(parameter.range[1]);
  const auto fail = [&](const char* cause) {
    throw InputError(
        fmt::format("{}: the range of {}, [{}, {}], {}", parameter.place, parameter.name, low, high, cause));
  };
  if (low > high) fail("ends before it starts");
  if (!std::isfinite(high - low) &&
      (parameter.role == Role::kTarget || parameter.points > 0 || low == high)) {
    fail("is unbounded, so the capacity may be infinite; pick a finite range");
  }
  into.is_range = low < high;
  if (low == high) {
    into.values = {low};
    into.weights = {1};
  }
  const auto last = static_cast<double>(parameter.points - 1);
  for (Index i = 0; into.is_range && i < parameter.points; ++i) {
    // Multiplying first is exact for whole numbers, and a share such as 16 / 49 is not.
    const double offset = (high - low) * static_cast<double>(i) / last;
    into.values.push_back(i + 1 < parameter.points && std::isfinite(offset)
                              ? low + offset
                              : std::lerp(low, high, static_cast<double>(i) / last));
  }
}

void read_prior(const Definition& definition, const Scope& scope, int variable, FreeParameter& into) {
  Law law = read_laws(definition, scope, into.name, variable)[0];
  const Formula& source = definition.formula;
  for (const Check& check : law.checks) {
    if (check.holds.is(0)) source.fail(check.demand);
  }
  if (law.is_part_of_vector()) source.fail("a prior is the law of one number");
  law.support = {max(law.support.low, into.low), min(law.support.high, into.high)};
  const double low = law.support.low.value(), high = law.support.high.value();
  if (law.discrete ? std::ceil(low) > high : low >= high) source.fail("the prior has no mass on the range");
  // Cutting may leave only a far tail, so where the mass lies has to be found again.
  law.reach = law.support;
  law.bumps.clear();
  law.tails.reset();
  law.forget_family();
  law.normalized = false;
  std::erase_if(law.breaks, [&](const Expr& at) { return at.value() <= low || at.value() >= high; });
  into.prior = law;
  if (into.values.empty()) return;

  const Function log_density(law.log_density_anywhere());
  Values at{};
  for (const double value : into.values) {
    at[variable] = value;
    const bool between_counts = law.discrete && std::abs(value - std::round(value)) > kEdgeRounding;
    into.weights.push_back(between_counts ? -kInfinity : log_density(at));
    if (!(into.weights.back() < kInfinity)) {
      source.fail(fmt::format("the density is not finite at the grid point {}; leave out points", value));
    }
  }
  if (std::isinf(numerics::normalize_log_weights(into.weights)))
    source.fail("the prior has no mass on the grid");
}

void check_fixed(const FreeParameter& parameter, double value) {
  const auto matches = [&](double listed) {
    return std::abs(listed - value) <= kSameValue * std::abs(value);
  };
  if (parameter.is_range ? value >= parameter.low && value <= parameter.high && std::isfinite(value)
                         : std::ranges::any_of(parameter.values, matches)) {
    return;
  }
  throw InputError(fmt::format("{}: {} = {} is not in its {}", parameter.place, parameter.name, value,
                               parameter.is_range ? "range" : "values"));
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
  const Expr gap = scope.expression(tree.arguments[0], source) - scope.expression(tree.arguments[1], source);
  return tree.name[0] == '<' ? gap : -gap;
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
  const Mask interest = first_variables(instance.dimension);
  if (cost.uses(~interest)) source.fail("only parameters of interest may be constrained");
  const Function price(sign * cost);
  ProbeGrid(instance.region, interest, kCostProbes).for_each([&](const Values& at) {
    if (!std::isfinite(price(at)))
      source.fail("the cost is not finite at " + instance.describe(at, interest));
  });
  instance.constraints.push_back(
      {price, sign * budget, fmt::format("{}: \"{}\"", source.place, source.text)});
  instance.constraint_signs.push_back(sign);
  instance.costs.push_back(cost);
}

void add_parameters(const Setting& setting, Instance& instance) {
  const Scope constants = instance.scope;
  std::vector<const Parameter*> order;
  for (const Parameter& parameter : instance.spec.parameters) order.push_back(&parameter);
  std::stable_partition(order.begin(), order.end(),
                        [](const Parameter* p) { return p->role == Role::kTarget; });
  double grid_size = 1;
  for (const Parameter* parameter : order) {
    const auto listed = std::max({parameter->points, std::ssize(parameter->values), Index{1}});
    if (parameter->role == Role::kTarget && (grid_size *= static_cast<double>(listed)) > kMaxGridPoints) {
      throw InputError(fmt::format("{}: the grid has over {} points", parameter->place, kMaxGridPoints));
    }
    FreeParameter free = read_parameter(*parameter, constants);
    if (free.role == Role::kFixed || free.role == Role::kEach) {
      const double value =
          parameter->fixed ? constants.number(*parameter->fixed) : setting.values.at(free.name);
      check_fixed(free, value);
      instance.scope.names[free.name] = value;
      instance.given.emplace_back(free.name, value);
      continue;
    }
    const auto variable = static_cast<int>(instance.parameters.size());
    if (parameter->prior && free.is_range) read_prior(*parameter->prior, constants, variable, free);
    instance.scope.names[free.name] = Expr::variable(variable);
    instance.region.extents[variable] =
        free.values.empty() ? Extent{free.low, free.high} : Extent::of(free.values, true);
    if (free.role == Role::kTarget) instance.domain.axes.push_back(free);
    instance.parameters.push_back(std::move(free));
  }
  instance.dimension = static_cast<int>(instance.domain.axes.size());
}

}  // namespace

FreeParameter read_parameter(const Parameter& parameter, const Scope& scope) {
  FreeParameter free{{}, parameter.name, parameter.place, parameter.role};
  (parameter.range.empty() ? read_values : read_range)(parameter, scope, free);
  return free;
}

Scope constant_scope(const Spec& spec, const Setting& setting) {
  Scope scope;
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
  add_parameters(setting, *this);
  for (const Statistic& statistic : spec.statistics) {
    if (statistic.role == Role::kFixed) given.emplace_back(statistic.name, scope.number(*statistic.fixed));
    if (statistic.role == Role::kEach) given.emplace_back(statistic.name, setting.values.at(statistic.name));
  }
  for (const Formula& condition : spec.where) {
    for_each_clause(condition.tree, [&](const Syntax& clause) {
      bool strict = false;
      const Expr excess = excess_of(clause, condition, scope, strict);
      if (excess.uses(~first_variables(dimension))) condition.fail("only parameters of interest may be cut");
      cut(excess, strict);
    });
    if (spread(1).size() == 0) condition.fail("no value of the parameters is left");
    scope.forgiving = first_variables(dimension);
  }
  for (const Formula& bound : spec.subject_to) {
    for_each_clause(bound.tree, [&](const Syntax& clause) { add_constraint(clause, bound, *this); });
  }
  if (spec.observation) {
    observation = read_laws(spec.observation->definition, scope, spec.observation->name, kDraw)[0];
  }
}

std::optional<double> Instance::fixed_value(const std::string& name) const {
  const auto found = std::ranges::find(given, name, &Named<double>::value_type::first);
  return found == given.end() ? std::nullopt : std::optional(found->second);
}

void Instance::cut(const Expr& excess, bool strict) {
  const Function raw(excess);
  const Region uncut{region.extents};
  double scale = 0;
  ProbeGrid(uncut, excess.mask(), kScaleProbes).for_each([&](const Values& at) {
    if (std::isfinite(raw(at))) scale = std::max(scale, std::abs(raw(at)));
  });
  const Expr scaled = excess / (scale > 0 ? scale : 1) + (strict ? 4 * Domain::kCutSlack : 0);
  domain.cuts.emplace_back(
      Function(select(equal(scaled, scaled), clamp(scaled, -kLargestExcess, kLargestExcess), 1)));
  cuts.push_back(scaled);
  region.cuts = domain.cuts;
  region.cut_variables = first_variables(dimension);
}

Table Instance::spread(Index count) const {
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
    if ((variables >> i & 1) != 0)
      parts.push_back(fmt::format("{} = {:.10g}", parameters[i].name, values[i]));
  }
  for (const auto& [name, value] : given) parts.push_back(fmt::format("{} = {:.10g}", name, value));
  if (n) parts.push_back(fmt::format("n = {}", *n));
  return fmt::format("{}", fmt::join(parts, ", "));
}

Table Instance::points_of(const Coordinates& coordinates, const std::string& option) const {
  if (coordinates.empty()) return {dimension};
  std::vector<std::string> names(dimension);
  for (int k = 0; k < dimension; ++k) names[k] = parameters[k].name;
  const std::size_t count = coordinates[0].second.size();
  Table points{dimension, std::vector<double>(count * dimension)};
  for (const auto& [name, values] : coordinates) {
    const auto place = std::ranges::find(names, name);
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

Coordinates Instance::coordinates_of(const Table& points) const {
  Coordinates all;
  for (int k = 0; k < dimension && points.size() > 0; ++k) {
    auto& values = all.emplace_back(parameters[k].name, std::vector<double>()).second;
    for (Index i = 0; i < points.size(); ++i) values.push_back(points[i][k]);
  }
  return all;
}

}  // namespace pirp::model

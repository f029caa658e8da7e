#include "host/model/derived/derived_statistic.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "host/model/derived/step_cells.hpp"
#include "host/model/laws/derived_law.hpp"
#include "pirp/error.hpp"

namespace pirp::model {
namespace {

Array read_function(const Formula& source, const Scope& scope) {
  Array function;
  try {
    function = scope.array(source.tree, source);
  } catch (const InputError& error) {
    if (source.tree.kind != Syntax::kCall || std::ranges::count(function_names(), source.tree.name) > 0)
      throw;
    throw InputError(std::string(error.what()) + "; a function of a sample needs [observations]");
  }
  if (function.element.uses(first_variables(kFirstOutput)))
    source.fail("a function of statistics cannot use a parameter; only a law can, such as binomial(n, p)");
  return function;
}

/// 0 where the supports of the counts in `function` rule out a combination of their values.
Expr possible_combinations(const Joint& joint, const Expr& function) {
  Expr possible = 1;
  for (const Output& output : joint.outputs) {
    const Expr within = output.law.support.contains(output.law.variable);
    if (output.law.variable.uses(function) && !within.uses(~function.mask())) possible *= within;
  }
  return possible;
}

/// function = unit * (count + offset) + base, where the offset adds or subtracts other counts.
struct SumOfCounts {
  Expr unit, offset, base;
};

std::optional<SumOfCounts> as_sum(const Expr& function, const Expr& count, Mask outputs) {
  const auto is_jump = [&](const Expr& node) { return is_step(node) && node.uses(outputs); };
  if (std::ranges::any_of(in_order({&function, 1}, [](const Expr&) { return false; }), is_jump)) return {};
  SumOfCounts sum{derivative(function, count), 0, function};
  if (sum.unit.is(0) || sum.unit.uses(outputs)) return {};
  for (Mask left = function.mask() & outputs; left != 0; left &= left - 1) {
    const Expr other = Expr::variable(std::countr_zero(left)), slope = derivative(function, other);
    if (!slope.same(sum.unit) && !slope.same(-sum.unit)) return {};
    if (!other.same(count)) sum.offset += slope.same(sum.unit) ? other : -other;
    sum.base = substitute(sum.base, {{other, 0}});
  }
  if (sum.unit.is_constant() && !std::isfinite(sum.unit.value())) return {};
  return sum;
}

Mask variables_in_role(const Joint& joint, Role role) {
  Mask variables = 0;
  for (const Output& output : joint.outputs)
    variables |= output.role == role ? output.law.variable.mask() : 0;
  return variables;
}

/// Whether the information stays the same without this count, once a sum of it is among the outputs.
bool is_redundant(const Output& count, const Expr& offset, const Joint& joint) {
  if (count.role != Role::kTarget) return count.role == Role::kHidden;
  return !offset.uses(variables_in_role(joint, Role::kHidden)) &&
         variables_in_role(joint, Role::kTarget) != count.law.variable.mask();
}

/// The joint law with the output `total` in place of the earlier `summand`, if that is possible.
std::optional<Joint> without_summand(Joint joint, std::size_t total, std::size_t summand) {
  const Output count = joint.outputs[summand];
  Output& output = joint.outputs[total];
  const Expr &y = count.law.variable, function = output.law.arguments[0], variable = output.law.variable;
  if (!y.uses(function) || !count.law.discrete) return {};
  const auto sum = as_sum(function, y, first_variables(kFirstScratch));
  if (!sum || !is_redundant(count, sum->offset, joint)) return {};

  Expr place = variable;
  if (output.role == Role::kFixed) {
    const double exact = ((variable - sum->base) / sum->unit).value();
    place = std::round(exact);
    if (!(std::abs(exact - place.value()) <= kCountRounding)) return {};
  }
  output.law = shifted_count(count.law, sum->offset).with({{y, place}});
  output.is_function = count.is_function;
  const Expr value = sum->unit * place + sum->base;
  for (Output& later : std::span(joint.outputs).subspan(total + 1))
    later.law = later.law.with({{function, value}});
  if (output.role == Role::kAveraged) {
    for (auto& [name, label] : joint.conditions) label = substitute(label, {{variable, value}});
  }
  joint.outputs.erase(joint.outputs.begin() + static_cast<Index>(summand));
  const auto needs_count = [&](const Output& other) { return y.uses(other.law.parents()); };
  return std::ranges::any_of(joint.outputs, needs_count) ? std::nullopt : std::optional(std::move(joint));
}

/// The normal law of the output `total`, if it is a sum that alone depends on independent, unseen counts.
std::optional<Law> normal_sum(const Joint& joint, const Output& total) {
  const Expr& function = total.law.arguments[0];
  Expr mean = function, variance = 0;
  for (const Output& output : joint.outputs) {
    const Law& law = output.law;
    if (&output != &total && (function.uses(law.parents()) || total.law.variable.uses(law.parents())))
      return {};
    if (!law.variable.uses(function)) continue;
    const auto sum = as_sum(function, law.variable, first_variables(kFirstScratch));
    if (!sum || output.role != Role::kHidden || law.family == nullptr || law.parents() >> kFirstOutput != 0)
      return {};
    const std::optional<Expr> own_mean = law.moment(1), own_variance = law.family->variance(law.arguments);
    if (!own_mean || !own_variance) return {};
    mean = substitute(mean, {{law.variable, *own_mean}});
    variance += square(sum->unit) * *own_variance;
  }
  return make_law(families::normal(), {mean, sqrt(variance)}, total.law.variable);
}

/// One number of the statistic. Returns what later laws should use for it.
Expr add_number(Joint& joint, const Statistic& statistic, const std::string& name, const Expr& function,
                const Instance& instance) {
  note_steps(joint, function, instance.region);
  if (statistic.role == Role::kHidden) return function;
  const Expr of_counts = with_cells(joint, statistic, function, instance.region);
  const std::optional<double> fixed = instance.fixed_value(statistic.name);
  const Law law = point_mass(of_counts, possible_combinations(joint, of_counts), joint.next_variable());
  joint.add({.name = name,
             .law = law,
             .role = statistic.role,
             .source = &statistic.definition.formula,
             .is_function = true},
            fixed.value_or(0));
  if (statistic.role == Role::kAveraged) joint.conditions.emplace_back(name, law.variable);
  return fixed ? *fixed : of_counts;
}

}  // namespace

Array add_derived_statistic(Joint& joint, const Statistic& statistic, const Scope& scope,
                            const Instance& instance) {
  const Formula& source = statistic.definition.formula;
  const Array function = read_function(source, scope);
  if (function.shape.rank() == 0)
    return {add_number(joint, statistic, statistic.name, function.element, instance)};
  if (function.shape.rank() == 2 || function.shape.rows > kMaxOutputs ||
      instance.fixed_value(statistic.name)) {
    source.fail(fmt::format(
        "a function of statistics is one number, or unless it is fixed, a vector of up to {}", kMaxOutputs));
  }
  std::vector<Expr> numbers;
  for (Index i = 0; i < function.shape.rows; ++i) {
    numbers.push_back(add_number(joint, statistic, fmt::format("{}[{}]", statistic.name, i + 1),
                                 function.at(static_cast<double>(i)), instance));
  }
  return Array::of_entries(numbers, {});
}

void approximate_sums(Joint& joint) {
  Mask summed = 0;
  for (Output& output : joint.outputs) {
    if (!output.law.determined || output.role != Role::kTarget || output.law.parents() == 0) continue;
    if (const std::optional<Law> law = normal_sum(joint, output))
      summed |= std::exchange(output.law, *law).parents();
  }
  std::erase_if(joint.outputs, [&](const Output& output) { return output.law.variable.uses(summed); });
}

void eliminate_summands(Joint& joint) {
  for (std::size_t total = 0; total < joint.outputs.size(); ++total) {
    if (!joint.outputs[total].law.determined) continue;
    // Later counts have fewer dependents. Where n is symbolic, a small count goes first: in a limit, only
    // counts that grow can be integrated out.
    std::vector<std::size_t> summands(total);
    std::iota(summands.rbegin(), summands.rend(), 0);
    std::stable_partition(summands.begin(), summands.end(), [&](std::size_t i) {
      return (joint.outputs[i].law.parents() >> kFirstScratch) == 0;
    });
    for (const std::size_t summand : summands) {
      if (std::optional<Joint> simpler = without_summand(joint, total, summand)) {
        joint = std::move(*simpler);
        --total;
        break;
      }
    }
  }
}

}  // namespace pirp::model

#include "host/model/joint.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/model/sample/sample_law.hpp"

namespace pirp::model {
namespace {

std::string name_of_part(const std::string& name, const StatedLaw& stated, Index row, Index part) {
  if (stated.shape().rank() == 0) return name;
  if (stated.shape().rank() == 2) return fmt::format("{}[{}, {}]", name, row + 1, part + 1);
  return fmt::format("{}[{}]", name, row + part + 1);
}

/// Adds the laws of each row, and returns the statistic as later formulas see it.
Array add_rows(const Statistic& statistic, const StatedLaw& stated, std::optional<double> fixed,
               Joint& joint) {
  if (fixed && stated.shape().rank() > 0)
    stated.source().fail(
        fmt::format("{} has several numbers, so it cannot be fixed at one value", statistic.name));
  std::vector<Expr> rows;
  for (Index row = 0; row < larger(stated.rows(), Index{1}); ++row) {
    std::vector<Expr> values;
    for (const Law& law : stated.laws(static_cast<double>(row), index_of(joint.next_variable()))) {
      const std::string name = name_of_part(statistic.name, stated, row, std::ssize(values));
      values.push_back(joint.add({name, law, statistic.role, &stated.source()}, fixed.value_or(0)));
      if (statistic.role == Role::kAveraged) joint.conditions.emplace_back(name, law.variable);
    }
    rows.push_back(look_up(stated.numbers(static_cast<double>(row), values),
                           stated.rows() > 0 ? column_index() : row_index()));
  }
  return {look_up(rows, row_index()), stated.shape()};
}

Joint written_out(const std::vector<Statistic>& statistics, const Instance& instance) {
  if (instance.is_wide()) {
    throw TooManyOutcomes(
        fmt::format("{}: a finite-n prior can have {} parameters at most, and this model has {}; `limit` "
                    "gives its Jeffreys prior",
                    instance.spec.file, kMaxScalarParameters, instance.parameters.size()));
  }
  Joint joint;
  Scope scope = instance.scope;
  const std::vector<const Statistic*> needed = instance.spec.needed(statistics);
  bool skips_unneeded = false;
  for (const Statistic& statistic : statistics) {
    const bool is_needed = std::ranges::count(needed, &statistic) > 0;
    if (!is_needed && skips_unneeded) continue;
    const StatedLaw stated(statistic.definition, scope, statistic.name);
    const Index count = larger(stated.rows(), Index{1}) * stated.laws_per_row();
    if (!is_needed && stated.shape().rank() > 0) {
      skips_unneeded = true;
    } else if (std::ssize(joint.outputs) + count > kMaxOutputs) {
      throw TooManyOutcomes(
          fmt::format("{}: the statistics have over {} components, so their outcomes cannot be listed; "
                      "`limit` gives the Jeffreys prior",
                      statistic.place, kMaxOutputs));
    } else {
      scope.set(statistic.name, add_rows(statistic, stated, instance.fixed_value(statistic.name), joint));
    }
  }
  return joint;
}

}  // namespace

Expr Joint::next_variable() const { return Expr::variable(kFirstOutput + static_cast<int>(outputs.size())); }

Expr Joint::add(Output output, const Expr& value) {
  if (std::ssize(outputs) == kMaxOutputs) {
    output.source->fail(fmt::format("the statistics have over {} components", kMaxOutputs));
  }
  if (output.role == Role::kEach || output.role == Role::kFixed) {
    output.role = Role::kFixed;
    const double whole = std::round(value.value());
    if (output.law.discrete && std::abs(value.value() - whole) > kCountRounding) {
      output.source->fail(fmt::format("{} cannot take the value that it is fixed at", output.name));
    }
    output.law =
        output.law.with({{output.law.variable, output.law.discrete && value.is_constant() ? whole : value}});
  }
  return outputs.emplace_back(std::move(output)).law.variable;
}

Joint joint_law(const Instance& instance) {
  if (instance.observation) return sample_law(instance);
  const Spec& spec = instance.spec;
  Joint joint = stated_law(instance);
  if (spec.observations.empty()) return joint;
  const Formula& source = spec.observations[0].definition.formula;
  if (!instance.n) source.fail("there are n draws, but n has no value: list it, or pass `n`");
  if (const std::vector<const Statistic*> named = spec.needed(spec.statistics); !named.empty())
    named[0]->definition.formula.fail(
        "a function of a sample needs draws of one number; name the observations themselves in maximize");
  if (*instance.n == 1) return joint;
  throw TooManyOutcomes(
      fmt::format("{}: the outcomes of {} such draws cannot be listed; `limit` gives the continuous priors",
                  source.place, *instance.n));
}

bool can_write_out(const Instance& instance) {
  try {
    if (!instance.observation) stated_law(instance);
    return true;
  } catch (const TooManyOutcomes&) {
    return false;
  }
}

Joint stated_law(const Instance& instance) {
  const Spec& spec = instance.spec;
  Joint joint = written_out(spec.observations.empty() ? spec.statistics : spec.observations, instance);
  Mask needed = 0;
  for (auto output = joint.outputs.end(); output != joint.outputs.begin();) {
    if ((--output)->role == Role::kHidden && !output->law.variable.uses(needed)) {
      output = joint.outputs.erase(output);
    } else {
      needed |= output->law.parents() | output->law.variable.mask();
    }
  }
  return joint;
}

}  // namespace pirp::model

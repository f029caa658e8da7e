#include "host/model/joint.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/model/sample/sample_law.hpp"

namespace pirp::model {
namespace {

Joint stated_laws(const Instance& instance) {
  Joint joint;
  Scope scope = instance.scope;
  for (const Statistic& statistic : instance.spec.statistics) {
    const Formula& source = statistic.definition.formula;
    const std::vector<Law> laws =
        read_laws(statistic.definition, scope, statistic.name, index_of(joint.next_variable()));
    const std::optional<double> fixed = instance.fixed_value(statistic.name);
    const bool is_vector = laws[0].is_part_of_vector();
    if (fixed && is_vector)
      source.fail("a multinomial has several counts, so it cannot be fixed at one value");
    for (const Law& law : laws) {
      const std::string name =
          is_vector ? fmt::format("{}[{}]", statistic.name, &law - laws.data() + 1) : statistic.name;
      scope.names[name] = joint.add({name, law, statistic.role, &source}, fixed.value_or(0));
      if (statistic.role == Role::kAveraged) joint.conditions.emplace_back(name, law.variable);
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
  Joint joint = stated_laws(instance);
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

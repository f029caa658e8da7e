#include "host/model/joint.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/model/derived/derived_statistic.hpp"
#include "host/model/sample/sample_law.hpp"

namespace pirp::model {
namespace {

Joint stated_laws(const Instance& instance) {
  Joint joint;
  Scope scope = instance.scope;
  for (const Statistic& statistic : instance.spec.statistics) {
    const Formula& source = statistic.definition.formula;
    if (!states_law(statistic.definition)) {
      scope.names[statistic.name] = add_derived_statistic(joint, statistic, scope, instance);
      continue;
    }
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
      if (statistic.role == Role::kAveraged) joint.conditions.emplace_back(name, law.value());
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
    const Law& law = output.law;
    const bool is_count = law.discrete && !law.determined && value.is_constant();
    const Expr place = is_count     ? std::round(value.value())
                       : law.coding ? substitute(law.coding->place, {{law.variable, value}})
                                    : value;
    if (is_count ? std::abs(value.value() - place.value()) > kCountRounding : std::isinf(place.value())) {
      output.source->fail(fmt::format("{} cannot take the value that it is fixed at", output.name));
    }
    output.law = law.with({{law.variable, place}});
    if (law.coding) output.law.coding = {value, place};
  }
  return outputs.emplace_back(std::move(output)).law.value();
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
  if (instance.spec.approximate) approximate_sums(joint);
  eliminate_summands(joint);
  return joint;
}

}  // namespace pirp::model

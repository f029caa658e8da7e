#include "host/model/joint.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/model/reduction/reduction.hpp"
#include "host/model/sample/sample_law.hpp"

namespace pirp::model {
Expr Joint::next_variable() const { return Expr::variable(kFirstOutput + static_cast<int>(outputs.size())); }

Expr Joint::add(Output output, const Expr& value) {
  if (std::ssize(outputs) == kMaxOutputs) {
    throw TooManyOutcomes(
        fmt::format("{}: the statistics have over {} components", output.source->place, kMaxOutputs));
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
  const Spec& spec = instance.spec;
  if (spec.observations.empty()) return reduced_law(instance, 1);
  const Formula& source = spec.observations[0].definition.formula;
  if (!instance.n) source.fail("there are n draws, but n has no value: list it, or pass `n`");
  if (const std::vector<const Statistic*> named = spec.needed(spec.statistics); !named.empty()) {
    named[0]->definition.formula.fail(
        "a function of a sample needs draws of one number; name the observations themselves in maximize");
  }
  const auto draws = static_cast<double>(*instance.n);
  try {
    return reduced_law(instance, draws);
  } catch (const TooManyOutcomes&) {
    std::optional<Joint> counts =
        can_write_out(instance) ? counts_of_outcomes(stated_law(instance), draws, instance) : std::nullopt;
    if (!counts) throw;
    return std::move(*counts);
  }
}

}  // namespace pirp::model

#include "host/model/joint.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "host/model/quadrature/peak_finder.hpp"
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

void check_outputs(std::span<const Output> outputs, const Instance& instance, const Region& region,
                   Mask varying, const Values& at) {
  constexpr Index kProbesAlongOne = 129, kProbesOverSeveral = 1000;
  std::vector<Function> valid, possible;
  for (const Output& output : outputs) {
    const Law& law = output.law;
    const bool placed = output.role != Role::kFixed && law.variable.uses(varying);
    valid.emplace_back(law.valid());
    possible.emplace_back(
        placed ? substitute(law.reach.contains(law.variable), {{Expr::variable(kTail), kNegligibleTail}})
               : 1);
  }
  const auto check = [&](const Values& values) {
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      const Output& output = outputs[i];
      for (const Check& check : valid[i](values) == 1 ? std::vector<Check>() : output.law.checks) {
        if (Function(check.holds)(values) == 1) continue;
        std::string where = instance.describe(values, output.law.parents());
        for (const Output& parent : outputs.first(i)) {
          if (parent.role == Role::kFixed || !parent.law.variable.uses(check.holds)) continue;
          where = fmt::format("{} = {:.10g}{}{}", parent.name, values[index_of(parent.law.variable)],
                              where.empty() ? "" : ", ", where);
        }
        output.source->fail(check.complaint(Function(check.value)(values), output.row, where));
      }
      if (possible[i](values) == 0) return;
    }
  };
  ProbeGrid(region, varying, std::popcount(varying) > 1 ? kProbesOverSeveral : kProbesAlongOne)
      .for_each(check, at);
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
    std::optional<Joint> counts;
    try {
      if (can_write_out(instance)) counts = counts_of_outcomes(stated_law(instance), draws, instance);
    } catch (const CannotDiscretize& error) {
      throw TooManyOutcomes(
          fmt::format("{}: the outcomes cannot be counted, since {}", source.place, error.what()));
    }
    if (!counts) throw;
    return std::move(*counts);
  }
}

}  // namespace pirp::model

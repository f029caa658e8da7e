// The order of the priors, and which of them depend on other parameters.
#include <fmt/format.h>

#include <algorithm>

#include "host/model/file/spec.hpp"
#include "pirp/error.hpp"

namespace pirp::model {
namespace {

bool is_set(const Parameter& parameter) {
  return parameter.role == Role::kFixed || parameter.role == Role::kEach;
}

[[noreturn]] void refuse_parameter(const Parameter& parameter, const std::string& cause) {
  throw InputError(fmt::format("{}: {}", parameter.place, cause));
}

void check_rule(const Parameter& parameter) {
  const std::string rule = parameter.rule == PriorRule::kReference ? "reference" : "jeffreys";
  if (parameter.role == Role::kTarget) {
    refuse_parameter(parameter,
                     fmt::format("{} is of interest, so its prior is what pirp finds; prior = \"{}\" "
                                 "is for a parameter that maximize does not name",
                                 parameter.name, rule));
  }
  if (parameter.role == Role::kAveraged) {
    refuse_parameter(parameter,
                     fmt::format("{0} is after the bar, and so known; for prior = \"{1}\", leave {0} "
                                 "out of maximize",
                                 parameter.name, rule));
  }
}

void check_use(const Parameter& user, const Parameter& used, bool is_earlier) {
  const std::string fact = fmt::format("the range or prior of {} uses {}", user.name, used.name);
  if (user.role == Role::kTarget || is_set(user)) {
    refuse_parameter(user,
                     fact + (user.role == Role::kTarget ? ", but it is of interest; cut the domain with where"
                                                        : ", but it is fixed; give it a range of its own"));
  }
  if (is_set(used)) return;
  if (user.role == Role::kAveraged)
    refuse_parameter(user, fact + ", but what is after the bar must be independent; make it a statistic");
  if (!is_earlier) {
    refuse_parameter(user, fact + (used.rule == PriorRule::kJeffreys && user.rule != PriorRule::kJeffreys
                                       ? ", whose prior = \"jeffreys\" puts it in the last group"
                                       : ", which does not come before it"));
  }
}

}  // namespace

void mark_conditional_parameters(Spec& spec) {
  const std::vector<const Parameter*> order = spec.in_order_of_priors();
  const auto is_number = [](const Formula& formula) { return formula.tree.kind == Syntax::kNumber; };
  for (Parameter& parameter : spec.parameters) {
    if (parameter.rule != PriorRule::kStated) check_rule(parameter);
    parameter.is_conditional = parameter.rule != PriorRule::kStated && !is_set(parameter);
    bool is_earlier = true;
    for (const Parameter* other : order) {
      if (!parameter.prior && std::ranges::all_of(parameter.range, is_number)) break;
      is_earlier = is_earlier && other != &parameter;
      if (!spec.mentions(parameter, other->name)) continue;
      check_use(parameter, *other, is_earlier);
      parameter.is_conditional = true;
    }
    if (parameter.is_conditional && (parameter.is_whole || parameter.points > 0)) {
      refuse_parameter(parameter,
                       fmt::format("the prior of {} is worked out from other parameters, so it needs "
                                   "a whole range, without points or integers",
                                   parameter.name));
    }
  }
}

bool Spec::has_conditional_parameters() const {
  return std::ranges::any_of(parameters, &Parameter::is_conditional);
}

bool Spec::mentions(const Parameter& parameter, const std::string& name) const {
  // A density calls its own variable by the parameter's name, and the prior of what is fixed is not used.
  const bool reads_prior = parameter.prior && name != parameter.name && !is_set(parameter);
  return (reads_prior && mentions(*parameter.prior, name)) ||
         std::ranges::any_of(parameter.range, [&](const Formula& end) { return mentions(end.tree, name); });
}

std::vector<const Parameter*> Spec::in_order_of_priors() const {
  std::vector<const Parameter*> order;
  order.reserve(parameters.size());
  for (const Parameter& parameter : parameters) order.push_back(&parameter);
  std::ranges::stable_sort(order, {}, [](const Parameter* parameter) {
    return is_set(*parameter)                        ? 0
           : parameter->role == Role::kTarget        ? 1
           : parameter->rule == PriorRule::kJeffreys ? 3
                                                     : 2;
  });
  return order;
}

}  // namespace pirp::model

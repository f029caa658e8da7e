#include "host/asymptotics/growing_information.hpp"

#include <algorithm>

namespace pirp::asymptotics {

using namespace model;
using numerics::NotComputable;

namespace {

/// The binary exponent of the huge n at level 0, and what each level adds.
constexpr int kLargeExponent = 100, kLargeExponentStep = 8;

/// Only for those does the information alone give the posterior's entropy.
void refuse_unless_normal(const Statistic& statistic) {
  const std::string& name = statistic.definition.formula.tree.name;
  const auto tends_to_normal = [&](const LawFamily* family) {
    return family->traits.name == name && family->traits.limit == LawFamily::Limit::kNormal;
  };
  if (name != MultiNormal::kName && std::ranges::none_of(all_families(), tends_to_normal))
    throw NotComputable(statistic.name + " is not asymptotically normal");
}

}  // namespace

std::vector<bool> parameters_behind(const Instance& instance,
                                    const std::function<bool(const Statistic&)>& is_chosen) {
  const Spec& spec = instance.spec;
  std::vector<Statistic> chosen = laws_of(spec);
  for (Statistic& statistic : chosen) statistic.role = is_chosen(statistic) ? Role::kTarget : Role::kHidden;
  const std::vector<const Statistic*> needed = spec.needed(chosen);
  std::map<std::string, bool> by_name;
  std::vector<bool> behind;
  for (const FreeParameter& parameter : instance.parameters) {
    const auto [entry, is_new] = by_name.try_emplace(parameter.name.substr(0, parameter.name.find('[')));
    const auto uses_it = [&, &name = entry->first](const Statistic* user) {
      return spec.mentions(user->definition, name);
    };
    if (is_new) entry->second = std::ranges::any_of(needed, uses_it);
    behind.push_back(entry->second);
  }
  return behind;
}

GrowingInformation::GrowingInformation(const Instance& instance, Role role, bool covers_nuisances, int level,
                                       const RunContext& context, bool is_repeated)
    : large_(instance), query_{role, covers_nuisances, !is_repeated, level}, context_(context) {
  const Spec& spec = instance.spec;
  if (spec.observations.empty() && !is_repeated) {
    large_.scope.names["n"] = size_ = std::ldexp(1, kLargeExponent + kLargeExponentStep * level);
    for (const Statistic& statistic : spec.statistics) {
      if (query_.counts(statistic, spec)) refuse_unless_normal(statistic);
    }
  } else if (!spec.observations.empty() && !spec.needed(spec.statistics).empty()) {
    throw NotComputable("a function of a sample needs draws of one number");
  }
  information_ = summed_information(large_, query_, context);
}

bool GrowingInformation::is_linear() const {
  const std::optional<InformationFormula> found = formula();
  return found && found->is_linear();
}

Table GrowingInformation::root(std::span<const double> parameters) const {
  const auto gather = [&](InformationSum& sum) { information_->add(parameters, 1 / size_, sum); };
  return InformationSum::root(query_.covers_nuisances ? std::ssize(large_.parameters) : large_.dimension,
                              gather, context_);
}

std::vector<double> GrowingInformation::signature(std::span<const double> parameters) const {
  // Generic maps into so many dimensions are one-to-one.
  return information_->signature(parameters, 2 * static_cast<int>(large_.parameters.size()) + 1);
}

}  // namespace pirp::asymptotics

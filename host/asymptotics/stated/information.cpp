#include "host/asymptotics/stated/information.hpp"

#include <algorithm>
#include <random>

#include "host/asymptotics/stated/formula.hpp"

namespace pirp::asymptotics {

using model::Role;

bool InformationQuery::counts(const model::Statistic& statistic, const model::Spec& spec) const {
  const bool is_seen = statistic.role == Role::kTarget || statistic.role == Role::kAveraged;
  return (role ? statistic.role == *role : is_seen) && (!is_per_n || settles(statistic, spec));
}

double InformationQuery::copies(const model::Instance& instance) const {
  const bool is_of_draws = !instance.spec.observations.empty() && !sees_only_summaries(instance.spec);
  return is_of_draws && !is_per_n ? static_cast<double>(instance.n.value_or(1)) : 1;
}

bool settles(const model::Statistic& statistic, const model::Spec& spec) {
  return !spec.observations.empty() || spec.mentions(statistic.definition, "n");
}

bool sees_only_summaries(const model::Spec& spec) {
  const auto is_hidden = [](const model::Statistic& one) { return one.role == Role::kHidden; };
  const auto is_fixed = [](const model::Statistic& one) {
    return one.role == Role::kFixed || one.role == Role::kEach;
  };
  if (spec.observations.empty() || std::ranges::all_of(spec.statistics, is_hidden)) return false;
  return std::ranges::any_of(spec.observations, is_hidden) || std::ranges::any_of(spec.statistics, is_fixed);
}

const std::vector<model::Statistic>& laws_of(const model::Spec& spec) {
  return spec.observations.empty() ? spec.statistics : spec.observations;
}

std::unique_ptr<StatedInformation> summed_information(const model::Instance& instance,
                                                      const InformationQuery& query,
                                                      const RunContext& context) {
  if (std::optional<InformationFormula> formula = information_formula(instance, query))
    return formula_information(std::move(*formula), instance);
  return chain_information(instance, query, context);
}

std::vector<double> projections(std::span<const double> numbers, int count) {
  if (std::ssize(numbers) <= count) return {numbers.begin(), numbers.end()};
  std::minstd_rand random(1);
  std::vector<double> sums(count);
  for (const double number : numbers) {
    for (double& sum : sums) sum += (std::ldexp(random(), -30) - 1) * (std::isfinite(number) ? number : 0);
  }
  return sums;
}

}  // namespace pirp::asymptotics

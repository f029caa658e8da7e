#include "host/asymptotics/stated/information.hpp"

#include <random>

#include "host/asymptotics/stated/formula.hpp"

namespace pirp::asymptotics {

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

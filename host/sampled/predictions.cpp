#include "host/sampled/predictions.hpp"

#include <fmt/format.h>

#include "host/sampled/probes.hpp"

namespace pirp::sampled {
namespace {

using namespace model;

Scope with_nuisances_at_medians(const Instance& instance) {
  Scope scope = instance.vector_scope();
  for (const Parameter& parameter : instance.spec.parameters) {
    if (parameter.role != Role::kHidden && parameter.role != Role::kAveraged) continue;
    const Array whole = value_in(scope, parameter);
    std::vector<double> medians;
    for (Index k = 0; k < whole.shape.size(); ++k)
      medians.push_back(PriorQuantiles(instance.parameters[whole.element.source()->offset + k])(0.5));
    scope.set(parameter.name, parameter.size ? Array::of_values(medians) : Array{medians[0]});
  }
  return scope;
}

std::optional<Array> centre_of(const Statistic& statistic, const Scope& scope) {
  const Formula& formula = statistic.definition.formula;
  if (!states_law(statistic.definition)) return scope.array(formula.tree, formula);
  const StatedLaw stated(statistic.definition, scope, statistic.name);
  if (stated.multi_normal()) return stated.multi_normal()->mean;
  if (stated.width() > 0) return std::nullopt;
  const Law whole = stated.uncensored(row_index(), kDraw);
  const Law& law = whole.origin.empty() ? whole : whole.origin[0];
  const std::optional<Expr> mean = law.moment(1);
  if (law.bumps.empty()) return mean ? std::optional<Array>({*mean, stated.shape()}) : std::nullopt;
  return Array{mean ? select(abs(*mean) < kInfinity, *mean, law.bumps[0].centre) : law.bumps[0].centre,
               stated.shape()};
}

}  // namespace

Coordinates predictions(const Instance& instance, const Table& points) {
  const Spec& spec = instance.spec;
  UserCalls calls(instance);
  Scope scope = with_nuisances_at_medians(instance);
  calls.serve(scope);
  Coordinates found;
  std::vector<MapEntry> entries;
  for (const Statistic* statistic :
       spec.needed(spec.observations.empty() ? spec.statistics : spec.observations)) {
    const std::optional<Array> centre = centre_of(*statistic, scope);
    if (!centre) break;  // Later laws may use it.
    scope.set(statistic->name, *centre);
    if (statistic->role == Role::kHidden && spec.observations.empty()) continue;
    if (centre->shape.rank() == 2) continue;
    entries.push_back({centre->element, centre->shape.rows, std::ssize(found)});
    for (Index row = 1; row <= centre->shape.size(); ++row)
      found.emplace_back(
          centre->shape.rows > 0 ? fmt::format("{}[{}]", statistic->name, row) : statistic->name,
          std::vector<double>());
  }
  Table inputs = inputs_of(points, {}, {{}, {1}}, calls.layout());
  calls.complete(inputs);
  PointMap map(entries, 0, calls.layout());
  std::vector<double> values(found.size());
  for (Index i = 0; i < inputs.size(); ++i) {
    map(inputs[i], values);
    for (std::size_t k = 0; k < found.size(); ++k) found[k].second.push_back(values[k]);
  }
  return found;
}

}  // namespace pirp::sampled

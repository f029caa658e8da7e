#include <algorithm>
#include <numeric>

#include "host/model/laws/formulas.hpp"
#include "host/model/quadrature/quadrature.hpp"

namespace pirp::model {
namespace {

/// Nodes to a standard deviation. The error of a table falls as the square of this.
constexpr double kTableFineness = 256;

/// Picks an index by its weight.
std::function<std::size_t(Random&)> picker(std::vector<double> weights) {
  std::partial_sum(weights.begin(), weights.end(), weights.begin());
  return [sums = std::move(weights)](Random& random) -> std::size_t {
    return std::upper_bound(sums.begin(), sums.end() - 1, draw_uniform(random) * sums.back()) - sums.begin();
  };
}

/// Any law, by its masses on very fine nodes. A continuous draw is spread over the gap around its node.
Draw tabulated(const Law& law) {
  const DiscreteMeasure rule = quadrature(law, kTableFineness);
  return [values = rule.points.values, pick = picker(rule.weights), discrete = law.discrete](Random& random) {
    const std::size_t i = pick(random);
    if (discrete || i == 0 || i + 1 == values.size()) return values[i];
    return values[i] +
           (draw_uniform(random) - 0.5) * std::min(values[i] - values[i - 1], values[i + 1] - values[i]);
  };
}

Draw drawer(const Law& law) {
  std::vector<double> arguments;
  for (const Expr& argument : law.arguments) arguments.push_back(argument.value());
  if (!law.components.empty()) {
    std::vector<Draw> parts;
    for (const Law& component : law.components) parts.push_back(drawer(component));
    return [parts, pick = picker(arguments)](Random& random) { return parts[pick(random)](random); };
  }
  if (law.family == nullptr) return tabulated(law);
  if (Draw own = law.family->sampler(arguments)) return own;
  const std::optional<Expr> quantile = law.family->quantile(law.arguments, Expr::variable(0));
  if (!quantile) return tabulated(law);
  return
      [value_at = Function(*quantile)](Random& random) { return value_at(std::array{draw_uniform(random)}); };
}

}  // namespace

Sampler::Sampler(const Law& law) : draw_(drawer(law)) {}

}  // namespace pirp::model

#include <algorithm>
#include <numeric>

#include "host/model/quadrature/quadrature.hpp"

namespace pirp::model {
namespace {

using Random = std::mt19937_64;
using Draw = std::function<double(Random&)>;

double unit(Random& random) { return std::uniform_real_distribution<>()(random); }
double standard_gamma(double shape, Random& random) { return std::gamma_distribution<>(shape)(random); }

/// Picks an index by its weight.
std::function<std::size_t(Random&)> picker(std::vector<double> weights) {
  std::partial_sum(weights.begin(), weights.end(), weights.begin());
  return [sums = std::move(weights)](Random& random) -> std::size_t {
    return std::upper_bound(sums.begin(), sums.end() - 1, unit(random) * sums.back()) - sums.begin();
  };
}

/// Any law, by its masses on very fine nodes. A continuous draw is spread over the gap around its node.
Draw tabulated(const Law& law) {
  const Quadrature rule = quadrature(law, 256);
  return [values = rule.values, pick = picker(rule.weights), discrete = law.discrete](Random& random) {
    const std::size_t i = pick(random);
    if (discrete || i == 0 || i + 1 == values.size()) return values[i];
    return values[i] + (unit(random) - 0.5) * std::min(values[i] - values[i - 1], values[i + 1] - values[i]);
  };
}

Draw drawer(const Law& law) {
  std::vector<double> arguments;
  for (const Expr& argument : law.arguments) arguments.push_back(argument.value());
  const std::string& family = law.family;
  if (family == "mixture") {
    std::vector<Draw> parts;
    for (const Law& component : law.components) parts.push_back(drawer(component));
    return [parts, pick = picker(arguments)](Random& random) { return parts[pick(random)](random); };
  }
  arguments.resize(3);
  const double a = arguments[0], b = arguments[1], c = arguments[2];
  if (family == "normal") return [=](Random& r) { return std::normal_distribution<>(a, b)(r); };
  if (family == "lognormal") return [=](Random& r) { return std::lognormal_distribution<>(a, b)(r); };
  if (family == "exponential") return [=](Random& r) { return std::exponential_distribution<>(a)(r); };
  if (family == "gamma") return [=](Random& r) { return standard_gamma(a, r) / b; };
  if (family == "chi_square") return [=](Random& r) { return 2 * standard_gamma(a / 2, r); };
  if (family == "student_t") return [=](Random& r) { return b + c * std::student_t_distribution<>(a)(r); };
  if (family == "cauchy") return [=](Random& r) { return std::cauchy_distribution<>(a, b)(r); };
  if (family == "uniform") return [=](Random& r) { return std::lerp(a, b, unit(r)); };
  if (family == "beta") {
    return [=](Random& r) {
      const double first = standard_gamma(a, r);
      return first / (first + standard_gamma(b, r));
    };
  }
  if (family == "double_exponential") {
    return [=](Random& r) {
      const double size = std::exponential_distribution<>()(r);
      return a + (unit(r) < 0.5 ? -b : b) * size;
    };
  }
  return tabulated(law);
}

}  // namespace

Sampler::Sampler(const Law& law) : draw_(drawer(law)) {}

}  // namespace pirp::model

#include "host/numerics/gauss_legendre.hpp"

#include <array>
#include <boost/math/special_functions/legendre.hpp>
#include <mutex>

#include "common/invariant.hpp"
#include "host/numerics/vectors.hpp"

namespace pirp::numerics {
namespace {

GaussLegendre make_rule(int count) {
  GaussLegendre rule{.transform = zeros(count, count)};
  const std::vector<double> not_negative = boost::math::legendre_p_zeros<double>(count);
  for (auto zero = not_negative.rbegin(); zero != not_negative.rend() && *zero > 0; ++zero)
    rule.nodes.push_back(-*zero);
  rule.nodes.insert(rule.nodes.end(), not_negative.begin(), not_negative.end());

  std::vector<double> polynomials(count);
  for (int i = 0; i < count; ++i) {
    const double x = rule.nodes[i], slope = boost::math::legendre_p_prime(count, x);
    rule.weights.push_back(2 / ((1 - x * x) * slope * slope));
    legendre_polynomials(x, polynomials);
    for (int k = 0; k < count; ++k) rule.transform[k][i] = (k + 0.5) * rule.weights[i] * polynomials[k];
  }
  return rule;
}

}  // namespace

const GaussLegendre& GaussLegendre::of(int count) {
  invariant(count >= 1 && count <= kMostNodes, "a Gauss rule has from 1 to kMostNodes nodes");
  static std::array<GaussLegendre, kMostNodes + 1> rules;
  static std::array<std::once_flag, kMostNodes + 1> made;
  std::call_once(made[count], [&] { rules[count] = make_rule(count); });
  return rules[count];
}

void legendre_polynomials(double x, std::span<double> values) {
  for (unsigned k = 0; k < values.size(); ++k)
    values[k] = k == 0 ? 1 : k == 1 ? x : boost::math::legendre_next(k - 1, x, values[k - 1], values[k - 2]);
}

}  // namespace pirp::numerics

#include "host/model/laws/formulas.hpp"

namespace pirp::model {
namespace {

/// For a large n, Stirling's series keeps n! / (n - k)! accurate where k is small.
Expr log_choose(const Expr& n, const Expr& y) {
  // From here on, the first term that the series leaves out is below the rounding of lgamma(n).
  constexpr double kLargeCount = 1e4;
  if (!(n.value() > kLargeCount)) return lgamma(n + 1) - lgamma(y + 1) - lgamma(n - y + 1);
  const Expr k = min(y, n - y), rest = n - k;
  return k * (log(n) - 1) + (rest + 0.5) * log1p(k / rest) + (1 / n - 1 / rest) / 12 - lgamma(k + 1);
}

}  // namespace

Expr bernstein_radius(const Expr& variance) {
  const Expr depth = tail_depth();
  return depth / 3 + sqrt(square(depth / 3) + 2 * depth * variance);
}

SymbolicInterval poisson_reach(const SymbolicInterval& mean) {
  return {max(mean.low - sqrt(2 * tail_depth() * mean.low), 0), mean.high + bernstein_radius(mean.high)};
}

void define_binomial(Law& law, const Expr& n, const Expr& p) {
  const Expr& y = law.variable;
  law.discrete = true;
  law.support = {0, n};
  law.log_density = times(y, log(p)) + times(n - y, log1p(-p)) + log_choose(n, y);
  const SymbolicInterval likely = around(n * p, bernstein_radius(n * p * (1 - p)));
  law.reach = {max(likely.low, 0), min(likely.high, n)};
}

Tails symmetric_tails(const Expr& is_left, const Expr& outer_mass) {
  return {select(is_left, outer_mass, 1 - outer_mass), select(is_left, 1 - outer_mass, outer_mass)};
}

FisherMatrix diagonal_matrix(const std::vector<Expr>& entries) {
  FisherMatrix matrix(entries.size(), std::vector<Expr>(entries.size()));
  for (std::size_t i = 0; i < entries.size(); ++i) matrix[i][i] = entries[i];
  return matrix;
}

Expr product_of_first(int count, const Sequence& factor) {
  Expr total = 1;
  for (int i = 0; i < count; ++i) total *= factor(i);
  return total;
}

Expr affine_moment(const Expr& offset, const Expr& scale, int power, const Sequence& moment_of_z) {
  Expr total = 0;
  double ways = 1;
  for (int k = 0; k <= power; ++k) {
    total += ways * moment_of_z(k) * pow(scale, k) * pow(offset, power - k);
    ways = ways * (power - k) / (k + 1);
  }
  return total;
}

Expr symmetric_moment(const Expr& centre, const Expr& scale, int power, const Sequence& ratio) {
  return affine_moment(centre, scale, power,
                       [&](int k) { return k % 2 != 0 ? 0 : product_of_first(k / 2, ratio); });
}

Expr count_moment(int power, const Sequence& ratio) {
  std::vector<double> stirling(power + 1);
  stirling[0] = 1;
  for (int row = 1; row <= power; ++row) {
    for (int k = row; k >= 0; --k) stirling[k] = k == 0 ? 0 : k * stirling[k] + stirling[k - 1];
  }
  Expr total = 0;
  for (int k = 0; k <= power; ++k) total += stirling[k] * product_of_first(k, ratio);
  return total;
}

}  // namespace pirp::model

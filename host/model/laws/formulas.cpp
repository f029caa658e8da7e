#include "host/model/laws/formulas.hpp"

#include "host/expr/saturation.hpp"
#include "host/model/laws/special_functions.hpp"

namespace pirp::model {

/// For a large n, Stirling's series keeps n! / (n - k)! accurate where k is small.
Expr log_choose(const Expr& n, const Expr& y) {
  // From here on, the first term that the series leaves out is below the rounding of lgamma(n).
  constexpr double kLargeCount = 1e4;
  if (!(n.value() > kLargeCount)) return lgamma(n + 1) - lgamma(y + 1) - lgamma(n - y + 1);
  const Expr k = min(y, n - y), rest = n - k;
  return k * (log(n) - 1) + (rest + 0.5) * log1p(k / rest) + (1 / n - 1 / rest) / 12 - lgamma(k + 1);
}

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
  // Chernoff's bound, solved for the excess e. By Massart (1990),
  // KL(p + e, p) >= e^2 / (2 (p + e / 3) (1 - p - e / 3)).
  const Expr depth = tail_depth(), damped = max(n, 1) + 2 * depth / 9, skew = depth * (1 - 2 * p) / 3;
  const Expr radius = sqrt(square(skew) + 2 * depth * damped * p * (1 - p));
  const SymbolicInterval likely = around(n * p + n * skew / damped, n * radius / damped);
  law.reach = {max(likely.low, 0), min(likely.high, n)};
}

Tails count_tails(const Law& law, const std::function<Tails(const Expr&)>& at_count) {
  const Expr count = floor(law.variable);
  const Expr is_early = count < law.support.low, is_late = law.support.high <= count;
  const Tails inside = at_count(count);
  return {select(is_early, 0, select(is_late, 1, inside.below)),
          select(is_early, 1, select(is_late, 0, inside.above))};
}

Tails binomial_tails(const Law& law, const Expr& p) {
  return count_tails(
      law, [&](const Expr& k) { return incomplete_beta(law.support.high - k, k + 1, complement(p), p); });
}

Tails negative_binomial_tails(const Law& law, const Expr& shape, const Expr& stop, const Expr& go) {
  return count_tails(law, [&](const Expr& k) {
    return incomplete_beta(shape, k + 1, stop / (stop + go), go / (stop + go));
  });
}

Expr shape_information(const Expr& mean, const Expr& shape) {
  // The trapezoid rule in log t. The integrand falls as t^3 at one end, and as exp(-shape t) at the other.
  constexpr Index kNodes = 120;
  constexpr double kFirstShare = 1e-5, kLastExponent = 45;
  const Expr from = log(kFirstShare / (1 + mean + shape)),
             step = (log(kLastExponent / shape) - from) / (kNodes - 1);
  const Expr t = exp(from + step * spare_index()), gap = -expm1(-t);
  const Expr excess = expm1(-mean * t) - t / gap * expm1(-shape * log1p(mean / shape * gap));
  return step * Expr::sum(spare_index(), kNodes, t * exp(-shape * t) * excess);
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

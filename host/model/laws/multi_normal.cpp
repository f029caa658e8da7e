// With Sigma = L D L', where L is unit lower triangular, y - mu = L e for independent e_j of variance D_j.
#include "host/model/laws/multi_normal.hpp"

#include <fmt/format.h>

#include "host/expr/array_function.hpp"
#include "host/model/laws/family.hpp"
#include "host/numerics/matrices.hpp"

namespace pirp::model {

MultiNormal::MultiNormal(const Formula& call, const Scope& scope, std::vector<Check>& checks) {
  if (call.tree.arguments.size() != 2) call.fail("the law is written multi_normal(mu, Sigma)");
  mean = scope.array(call.tree.arguments[0], call, &checks);
  covariance = scope.array(call.tree.arguments[1], call, &checks);
  const Index count = covariance.shape.rows;
  if (count == 0 || covariance.shape.columns != count)
    call.fail(fmt::format("the covariance must be a square matrix, but it has {}", covariance.shape.text()));
  if (mean.shape.rank() > 0 && mean.shape != ArrayShape{count}) {
    call.fail(fmt::format("{} has {}, but {} has {}", mean.name, mean.shape.text(), covariance.name,
                          covariance.shape.text()));
  }
  if (count > kMostComponents) call.fail(fmt::format("multi_normal may have {} components", kMostComponents));
  mean.shape = {count};
}

std::optional<Table> MultiNormal::constant_factor() const {
  Table matrix{static_cast<int>(mean.shape.rows), values_of(covariance)};
  return numerics::is_symmetric(matrix, kAsymmetry) ? numerics::cholesky(std::move(matrix)) : std::nullopt;
}

std::vector<Law> MultiNormal::chain(int first_variable) const {
  const int count = static_cast<int>(mean.shape.rows);
  std::vector<std::vector<Expr>> factor(count);
  std::vector<Expr> variances, innovations;
  std::vector<Law> laws;
  for (int i = 0; i < count; ++i) {
    Expr centre = mean.at(i), variance = covariance.at(i, i);
    std::vector<Check> checks;
    for (int j = 0; j < i; ++j) {
      Expr rest = covariance.at(i, j);
      const Expr skew = rest - covariance.at(j, i);
      checks.push_back(
          {abs(skew) <= kAsymmetry * (covariance.at(i, i) + covariance.at(j, j)), skew,
           fmt::format("Sigma[{0}, {1}] - Sigma[{1}, {0}] must be 0 in multi_normal", i + 1, j + 1)});
      for (int k = 0; k < j; ++k) rest = rest - factor[i][k] * factor[j][k] * variances[k];
      const Expr& entry = factor[i].emplace_back(rest / variances[j]);
      centre += entry * innovations[j];
      variance = variance - entry * rest;
    }
    checks.push_back(
        {0 < variance, variance,
         fmt::format("the covariance of multi_normal must be positive definite, and so the variance "
                     "of component {} given those before it must be positive",
                     i + 1)});
    Law& law = laws.emplace_back(
        make_law(families::normal(), {centre, sqrt(variance)}, Expr::variable(first_variable + i)));
    law.checks.insert(law.checks.begin(), checks.begin(), checks.end());
    variances.push_back(variance);
    innovations.push_back(law.variable - centre);
  }
  return laws;
}

}  // namespace pirp::model

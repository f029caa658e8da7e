#include "host/numerics/matrices.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "host/numerics/vectors.hpp"

namespace pirp::numerics {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

/// Of an autoregression, whose inverse is tridiagonal.
Table autocorrelations(int order, double correlation) {
  Table matrix = zeros(order, order);
  for (int i = 0; i < order; ++i) {
    for (int j = 0; j < order; ++j) matrix[i][j] = std::pow(correlation, std::abs(i - j));
  }
  return matrix;
}

TEST(Matrices, AProductOfUnequalShapesGoesByRows) {
  const Table left{3, {1, 2, 3, 4, 5, 6}};
  std::vector<double> product(4);
  multiply(left, transposed(left).values, product);
  EXPECT_THAT(product, testing::ElementsAre(14, 32, 32, 77));
  multiply(left, std::vector<double>{1, 0, 0, 1, 0, 1}, product);
  EXPECT_THAT(product, testing::ElementsAre(1, 5, 4, 11));
}

TEST(Matrices, ACholeskyFactorGivesTheMatrixBackAndSolvesToItsTranspose) {
  for (const int order : {1, 3, 70}) {
    Table matrix = autocorrelations(order, 0.8), product = zeros(order, order);
    const Table lower = cholesky(matrix).value();
    multiply(lower, transposed(lower).values, product.values);
    EXPECT_THAT(product.values, Pointwise(DoubleNear(1e-13), matrix.values));
    solve_lower(lower, matrix.values);
    EXPECT_THAT(matrix.values, Pointwise(DoubleNear(1e-13), lower.values));
  }
}

TEST(Matrices, AFactorIsRefusedJustBelowTheTrueReciprocalCondition) {
  for (const double correlation : {0.0, 0.5, 1 - 1e-8}) {
    const double truth = (1 - correlation) / (1 + correlation);
    EXPECT_TRUE(cholesky(autocorrelations(2, correlation), 0.99 * truth));
    EXPECT_FALSE(cholesky(autocorrelations(2, correlation), 1.01 * truth));
  }
  EXPECT_FALSE(cholesky(autocorrelations(2, 1.5)));
}

TEST(Matrices, EachRowOfAnEigensystemIsScaledByItsValue) {
  const Table matrix = autocorrelations(4, 0.6);
  const Eigensystem found = eigensystem(matrix);
  for (Index k = 0; k < matrix.size(); ++k) {
    for (Index i = 0; i < matrix.size(); ++i)
      EXPECT_NEAR(dot(matrix[i], found.vectors[k]), found.values[k] * found.vectors[k][i], 1e-14);
  }
}

}  // namespace
}  // namespace pirp::numerics

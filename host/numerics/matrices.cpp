// Eigen goes by columns, so it sees the transpose of each table, and a lower triangle as the upper.
#include "host/numerics/matrices.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <numbers>

#include "host/numerics/vectors.hpp"

namespace pirp::numerics {
namespace {

using UpperFactor = Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>, Eigen::Upper>;

Eigen::Map<const Eigen::MatrixXd> transpose_of(const Table& matrix) {
  return {matrix.values.data(), matrix.width, matrix.size()};
}

/// Let A be positive definite, of order d, and scaled to a mean eigenvalue of 1. All eigenvalues but the
/// least have a product below e, and the largest is below d. So the condition number is below e d / det A,
/// and in the 1-norm it is at most d times that.
double reciprocal_condition_bound(const UpperFactor& factor, double trace) {
  const auto order = static_cast<double>(factor.rows());
  const double determinant = (factor.matrixLLT().diagonal().array().square() * (order / trace)).prod();
  return determinant / (std::numbers::e * order * order);
}

}  // namespace

Table transposed(const Table& matrix) {
  Table found = zeros(matrix.width, matrix.size());
  for (Index i = 0; i < matrix.size(); ++i) {
    for (Index j = 0; j < matrix.width; ++j) found[j][i] = matrix[i][j];
  }
  return found;
}

void multiply(const Table& left, std::span<const double> right, std::span<double> into) {
  if (into.empty()) return;
  const Index columns = std::ssize(into) / left.size();
  Eigen::MatrixXd::Map(into.data(), columns, left.size()).noalias() =
      Eigen::MatrixXd::Map(right.data(), columns, left.width) * transpose_of(left);
}

bool is_symmetric(const Table& matrix, double share) {
  return transpose_of(matrix).isApprox(transpose_of(matrix).transpose(), share);
}

std::optional<Table> cholesky(Table matrix, double least_reciprocal_condition) {
  Eigen::Map<Eigen::MatrixXd> entries(matrix.values.data(), matrix.width, matrix.width);
  const double trace = entries.trace();
  const UpperFactor factor(entries);
  if (factor.info() != Eigen::Success) return {};
  // The bound mostly spares the estimate, which for a small matrix takes longer than the factor.
  if (reciprocal_condition_bound(factor, trace) < least_reciprocal_condition &&
      factor.rcond() < least_reciprocal_condition)
    return {};
  entries.triangularView<Eigen::StrictlyLower>().setZero();
  return matrix;
}

void solve_lower(const Table& lower, std::span<double> vectors) {
  Eigen::Map<Eigen::MatrixXd> columns(vectors.data(), lower.width, std::ssize(vectors) / lower.width);
  transpose_of(lower).transpose().triangularView<Eigen::Lower>().solveInPlace(columns);
}

void solve_transposed(const Table& lower, std::span<double> vectors) {
  for (std::size_t first = 0; first < vectors.size(); first += lower.width) {
    Eigen::Map<Eigen::VectorXd> column(&vectors[first], lower.width);
    transpose_of(lower).triangularView<Eigen::Upper>().solveInPlace(column);
  }
}

Eigensystem eigensystem(const Table& symmetric) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(transpose_of(symmetric));
  const Eigen::MatrixXd& vectors = solver.eigenvectors();
  return {{solver.eigenvalues().begin(), solver.eigenvalues().end()},
          {symmetric.width, {vectors.data(), vectors.data() + vectors.size()}}};
}

Eigensystem eigensystem(Table symmetric, const Table& lower) {
  solve_lower(lower, symmetric.values);
  symmetric = transposed(symmetric);
  solve_lower(lower, symmetric.values);
  Eigensystem found = eigensystem(symmetric);
  solve_transposed(lower, found.vectors.values);
  return found;
}

}  // namespace pirp::numerics

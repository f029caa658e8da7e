// Householder's reflections, applied to A with zeros stacked on top. In that form they treat all entries of
// a vector alike, so tiny entries keep their accuracy beside huge ones, and exact zeros stay exact. It is
// numerically the modified Gram-Schmidt method (Bjorck and Paige, 1992).
#include "host/numerics/qr.hpp"

#include <Eigen/Householder>

#include "common/invariant.hpp"
#include "host/numerics/vectors.hpp"

namespace pirp::numerics {
namespace {

using ColumnMap = Eigen::Map<Eigen::MatrixXd>;
using Vector = Eigen::Map<Eigen::VectorXd>;

ColumnMap columns_of(Table& vectors) { return {vectors.values.data(), vectors.width, vectors.size()}; }

/// The transpose of R's leading square. A vector that was passed over gets a 1 on the diagonal.
ColumnMap invertible_transpose(Table& r, Index count) {
  for (Index i = 0; i < count; ++i) {
    if (r[i][i] == 0) r[i][i] = 1;
  }
  return columns_of(r);
}

}  // namespace

Table orthogonalize(Table& vectors, Index count, std::span<const double> floors) {
  const Index size = vectors.size(), length = vectors.width;
  invariant(count <= size && (floors.empty() || count <= std::ssize(floors)), "each vector has its floor");
  Table r = zeros(count, size);

  // One row of zeros serves every reflection in turn. This runs at each node of an integral, so it keeps
  // its room.
  thread_local std::vector<double> room;
  room.resize(std::max<std::size_t>(room.size(), (length + 2) * size));
  ColumnMap stacked(room.data(), length + 1, size);
  double* const workspace = room.data() + stacked.size();
  stacked.bottomRows(length) = columns_of(vectors);

  for (Index i = 0; i < count; ++i) {
    stacked.row(0).setZero();
    auto direction = stacked.col(i).tail(length);
    double tau = 0, beta = 0;
    stacked.col(i).makeHouseholderInPlace(tau, beta);
    if (-beta <= (floors.empty() ? 0 : floors[i])) {
      direction.setZero();
      continue;
    }
    r[i][i] = -beta;
    if (i + 1 == size) break;
    stacked.rightCols(size - i - 1).applyHouseholderOnTheLeft(direction, tau, workspace);
    for (Index j = i + 1; j < size; ++j) r[i][j] = -stacked(0, j);
  }
  columns_of(vectors) = stacked.bottomRows(length);
  return r;
}

int numerical_rank(Table vectors, std::span<const double> floors) {
  const Table r = orthogonalize(vectors, vectors.size(), floors);
  int rank = 0;
  for (Index i = 0; i < vectors.size(); ++i) rank += r[i][i] > 0 ? 1 : 0;
  return rank;
}

// R x = Q' target.
std::vector<double> least_squares(Table vectors, std::span<const double> target, double dependence) {
  const Index count = vectors.size();
  vectors.push_back(target);
  Table r = orthogonalize(vectors, count, norms(vectors, dependence));
  std::vector<double> coefficients(count);
  for (Index i = 0; i < count; ++i) coefficients[i] = r[i][count];
  const ColumnMap transposed = invertible_transpose(r, count);
  Vector x(coefficients.data(), count);
  transposed.topRows(count).transpose().triangularView<Eigen::Upper>().solveInPlace(x);
  return coefficients;
}

// x = Q y, where R' y = sides.
std::vector<double> least_norm_solution(Table vectors, std::vector<double> sides, double dependence) {
  const Index count = vectors.size();
  invariant(std::ssize(sides) == count, "each equation has one right-hand side");
  Table r = orthogonalize(vectors, count, norms(vectors, dependence));
  Vector y(sides.data(), count);
  invertible_transpose(r, count).triangularView<Eigen::Lower>().solveInPlace(y);
  std::vector<double> x(vectors.width);
  Vector(x.data(), vectors.width).noalias() = columns_of(vectors) * y;
  return x;
}

}  // namespace pirp::numerics

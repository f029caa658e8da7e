// Gram and Schmidt's method with pivoting finds the span, at a cost in proportion to its dimension. The
// eigenvectors of the components' Gram matrix then turn it to its principal axes.
#include "host/numerics/principal_axes.hpp"

#include <Eigen/Core>

#include "host/numerics/matrices.hpp"
#include "host/numerics/vectors.hpp"

namespace pirp::numerics {

PrincipalAxes principal_axes(Table vectors, double tolerance, int most) {
  // What is left of a vector below this share of the longest is rounding.
  constexpr double kRounding = 1e-12;
  PrincipalAxes found{{vectors.width}};
  if (vectors.size() == 0) return found;
  Eigen::Map<Eigen::MatrixXd> rest(vectors.values.data(), vectors.width, vectors.size());
  most = static_cast<int>(std::min<Index>({most, rest.rows(), rest.cols()}));
  Eigen::MatrixXd span(rest.rows(), most), components(rest.cols(), most);
  tolerance = larger(tolerance, kRounding * rest.colwise().norm().maxCoeff());
  int count = 0;
  for (Index longest = 0;; ++count) {
    found.left_out = std::sqrt(rest.colwise().squaredNorm().maxCoeff(&longest));
    if (count == most || !(found.left_out > tolerance)) break;
    Eigen::VectorXd next = rest.col(longest);
    next -= span.leftCols(count) * (span.leftCols(count).transpose() * next);
    span.col(count) = next.normalized();
    components.col(count).noalias() = rest.transpose() * span.col(count);
    rest.noalias() -= span.col(count) * components.col(count).transpose();
  }
  if (count == 0) return found;

  const auto taken = components.leftCols(count);
  Table gram = zeros(count, count);
  Eigen::MatrixXd::Map(gram.values.data(), count, count) = taken.transpose().lazyProduct(taken);
  const Eigensystem axes = eigensystem(gram);
  for (int k = count - 1; k >= 0; --k) {
    const Eigen::VectorXd direction =
        span.leftCols(count) * Eigen::VectorXd::Map(axes.vectors[k].data(), count);
    found.directions.push_back({direction.data(), static_cast<std::size_t>(direction.size())});
    found.widths.push_back(std::sqrt(larger(0.0, axes.values[k])));
  }
  return found;
}

}  // namespace pirp::numerics

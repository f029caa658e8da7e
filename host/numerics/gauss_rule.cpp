// By the Lanczos recurrence. The nodes are the eigenvalues of the Jacobi matrix (Golub and Welsch 1969), and
// the weights 1 / sum_k p_k(node)^2.
#include "host/numerics/gauss_rule.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <utility>

#include "host/numerics/weights.hpp"

namespace pirp::numerics {

DiscreteMeasure gauss_rule(const DiscreteMeasure& fine, int count) {
  const Eigen::Map<const Eigen::ArrayXd> x(fine.points.values.data(), std::ssize(fine.points.values));
  Eigen::ArrayXd now = Eigen::Map<const Eigen::ArrayXd>(fine.weights.data(), x.size()).sqrt();
  Eigen::ArrayXd before = Eigen::ArrayXd::Zero(x.size());
  Eigen::VectorXd diagonal(count), beside(count);
  for (int k = 0; k < count; ++k) {
    diagonal[k] = (x * now.square()).sum();
    before = (x - diagonal[k]) * now - (k == 0 ? 0 : beside[k - 1]) * before;
    beside[k] = std::sqrt(before.square().sum());
    before /= beside[k];
    now.swap(before);
  }
  Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> roots;
  roots.computeFromTridiagonal(diagonal, beside.head(count - 1), Eigen::EigenvaluesOnly);
  DiscreteMeasure rule{.points = {1}, .log_total = fine.log_total};
  for (const double root : roots.eigenvalues()) {
    double previous = 0, polynomial = 1, squares = 1;
    for (int k = 0; k + 1 < count; ++k) {
      const double next =
          ((root - diagonal[k]) * polynomial - (k == 0 ? 0 : beside[k - 1]) * previous) / beside[k];
      previous = std::exchange(polynomial, next);
      squares += next * next;
    }
    // A weight this small is lost in the rounding of the recurrence.
    constexpr double kLeastWeight = 1e-25;
    if (!(1 / squares > kLeastWeight)) continue;
    rule.points.values.push_back(std::clamp(root, fine.points.values.front(), fine.points.values.back()));
    rule.weights.push_back(1 / squares);
  }
  normalize_weights(rule.weights);
  return rule;
}

}  // namespace pirp::numerics

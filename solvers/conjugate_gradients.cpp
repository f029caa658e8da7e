// The preconditioner is the system itself, with a diagonal in place of K. So every iterate meets the
// equalities, and on those the system is positive definite (Gould, Hribar and Nocedal 2001).
//
// K's own diagonal suits a support whose rows are independent. Where there are more rows than columns, K has
// a null space, in which only the barrier's mu / w^2 acts, and then 1 / w does better. Their geometric mean
// is within a fifth of the better one, on random sparse matrices and on deletion channels alike.
#include "solvers/conjugate_gradients.hpp"

#include <Eigen/Cholesky>

namespace pirp {
namespace {

using Eigen::ArrayXd;
using Eigen::VectorXd;
using RowValues = Eigen::Map<const ArrayXd>;

/// Of a row's slack, or of the gap that the step aims at: the residual that is left.
constexpr double kForcing = 0.6;
/// The residual is held to that after every so many products.
constexpr int kProductsPerTest = 4;

constexpr Index kMostProductsPerRow = 8;

/// A change of the weights, and of the level and the multipliers.
struct Direction {
  VectorXd weights, dual;
};

class Preconditioner {
 public:
  Preconditioner(const NewtonSystem& system, Index size) : borders(size, system.constraints + 1) {
    const RowValues w(system.weights, size), slack(system.slack, size), diagonal(system.diagonal, size);
    shift = slack / w;
    const double typical_share = (w * w * diagonal.abs()).sum();
    inverse_ = 1 / ((typical_share * diagonal.abs() / w).sqrt() + shift);
    borders.col(0).setOnes();
    borders.rightCols(system.constraints) =
        Eigen::Map<const Eigen::MatrixXd>(system.excess, size, system.constraints);
    Eigen::MatrixXd schur = borders.transpose() * inverse_.matrix().asDiagonal() * borders;
    schur.diagonal() += Eigen::Map<const VectorXd>(system.softness, borders.cols());
    schur_.compute(schur);
  }

  /// Solves for `side` over the rows, and `equalities` over the borders.
  void solve(const VectorXd& side, const VectorXd& equalities, Direction& into) const {
    into.weights = inverse_ * side.array();
    into.dual = schur_.solve(borders.transpose() * into.weights - equalities);
    for (Index c = 0; c < borders.cols(); ++c)
      into.weights.array() -= into.dual[c] * inverse_ * borders.col(c).array();
  }

  /// The inverse of what solve() divides by, over the residual that each row may keep.
  [[nodiscard]] ArrayXd over(const ArrayXd& allowed) const { return 1 / (inverse_ * allowed); }

  ArrayXd shift;
  Eigen::MatrixXd borders;

 private:
  ArrayXd inverse_;
  Eigen::LDLT<Eigen::MatrixXd> schur_;
};

}  // namespace

bool conjugate_gradients(HessianOperator& hessian, const NewtonSystem& system, std::span<double> d_weights,
                         std::span<double> d_dual, const std::function<bool()>& go_on) {
  const Index size = std::ssize(d_weights), borders = std::ssize(d_dual);
  const Preconditioner preconditioner(system, size);
  const ArrayXd urgency = preconditioner.over(kForcing * RowValues(system.slack, size).max(system.aimed_gap));
  VectorXd image(size);
  const auto multiply = [&](const Direction& by) {
    hessian.multiply({by.weights.data(), d_weights.size()}, {image.data(), d_weights.size()});
    image.array() += preconditioner.shift * by.weights.array() + by.dual[0];
    for (Index c = 1; c < borders; ++c) image += by.dual[c] * preconditioner.borders.col(c);
  };

  Direction found, preconditioned, search;
  VectorXd residual = Eigen::Map<const VectorXd>(d_weights.data(), size);
  preconditioner.solve(VectorXd::Zero(size), -Eigen::Map<const VectorXd>(system.offsets, borders), found);
  if (system.constraints > 0) {
    multiply(found);
    residual -= image;
  }
  const VectorXd met = VectorXd::Zero(borders);
  double length_squared = 0;
  for (Index products = 0;; ++products) {
    preconditioner.solve(residual, met, preconditioned);
    // What the level can take up is no error, and left in the residual it would drown the rest.
    const double level = std::exchange(preconditioned.dual[0], 0);
    found.dual[0] += level;
    residual.array() -= level;
    if (products % kProductsPerTest == 1 && (preconditioned.weights.array() * urgency).abs().maxCoeff() <= 1)
      break;
    const double last = std::exchange(length_squared, residual.dot(preconditioned.weights));
    // Without rounding it would be exact by now. Newton's method will see what the direction is worth.
    if (length_squared <= 0 || products > kMostProductsPerRow * size) break;
    if (products == 0) {
      search = preconditioned;
    } else {
      search.weights = preconditioned.weights + length_squared / last * search.weights;
      search.dual = preconditioned.dual + length_squared / last * search.dual;
    }
    if (!go_on()) return false;
    multiply(search);
    const double step = length_squared / search.weights.dot(image);
    if (!(step > 0 && step < kInfinity)) return false;
    found.weights += step * search.weights;
    found.dual += step * search.dual;
    residual -= step * image;
  }
  Eigen::Map<VectorXd>(d_weights.data(), size) = found.weights;
  Eigen::Map<VectorXd>(d_dual.data(), borders) = found.dual + preconditioned.dual;
  return true;
}

}  // namespace pirp

// A function's quadratic model near a point, and the step that it suggests.
//
// Each coordinate is in standard errors. The data may still see them at an angle, so lengths follow Fisher's
// metric, which is given by the cosines of those angles: (1, 0), (2, 0), (2, 1) and so on.
#pragma once

#include "common/table.hpp"

namespace pirp::continuum {

/// Where the data hardly tell two coordinates apart, a step between them may be this many times as long.
/// Longer ones would leave a curved ridge.
inline constexpr double kMostStretch = 6;

/// Measured cosines may be those of no real angles. This makes them so, within kMostStretch.
void shrink_cosines(int coordinates, std::span<double> cosines);

double length_of(std::span<const double> step, std::span<const double> cosines);

/// Its curvature is minus its Hessian, with every eigenvalue made positive.
struct Quadratic {
  double value = 0;
  double spread = 0;  ///< The most that it differs from `value` on the stencil.
  std::vector<double> gradient, curvature;

  /// What Newton's step promises, if it goes no further than kReach along each eigenvector.
  double gain = 0;
  double slope_gain = 0;  ///< The part of it that is owed to the gradient, and not to a saddle.

  /// Beside a ridge, the slope along it is swamped by that across it, so this step first climbs onto it.
  std::vector<double> step;
  double stride = 0, step_gain = 0;  ///< Its length, and what it promises.
  bool is_beside_ridge = false;
  /// The flattest direction, of length 1, if it is far flatter than another.
  std::vector<double> along_ridge;

  /// In standard errors: R is nearly quadratic over about this far.
  static constexpr double kReach = 0.5;
};

/// Sets everything in the quadratic that follows from its gradient and this Hessian.
void add_newton_step(Table hessian, std::span<const double> cosines, Quadratic& found);

}  // namespace pirp::continuum

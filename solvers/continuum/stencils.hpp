// Derivatives in the parameters, from ordinary rows at nearby points. So every law, border and back end is
// served alike. Each site has its own coordinates, along the face that it lies on and in standard errors.
//
// With spacing h, the stencil has the centre, the points at +-h e_a, and those at +-h (e_a + e_b). Writing
// D(v) = (f(h v) + f(-h v) - 2 f(0)) / h^2, central differences give
//
//     g_a = (f(h e_a) - f(-h e_a)) / 2h,   H_aa = D(e_a),   H_ab = (D(e_a + e_b) - H_aa - H_bb) / 2.
#pragma once

#include "solvers/continuum/space.hpp"

namespace pirp::continuum {

/// A point, with the local coordinates in which it moves.
struct Site {
  Point at;
  std::vector<double> scales;  ///< A standard error along each tangent, as last measured.
  double zoom = 1;             ///< Shrinks the coordinates.
  /// Of its stencil, in its coordinates. A wide one is biased, and a narrow one magnifies rounding.
  double spacing = 0.01;

  static constexpr double kWidestSpacing = 0.05;
  /// A scale is a share of the axis's width. Below this share of the longest, a stencil's points would differ
  /// only by rounding.
  static constexpr double kSmallestScale = 1e-12;
};

/// A function near a site. Its curvature is minus its Hessian, with every eigenvalue made positive.
struct Quadratic {
  double value = 0;
  double spread = 0;  ///< The most that it differs from `value` on the stencil.
  std::vector<double> gradient, curvature;
  std::vector<double> step;  ///< Newton's, no longer than kReach along each eigenvector.
  double gain = 0;           ///< What that step promises.
  double slope_gain = 0;     ///< The part of it that is owed to the gradient, and not to a saddle.

  /// In standard errors: R is nearly quadratic over about this far.
  static constexpr double kReach = 0.5;
};

class Stencils {
 public:
  /// Measures the sites' scales anew.
  Stencils(const Space& space, std::span<Site> sites);

  Table points;
  std::unique_ptr<Channel> rows;

  [[nodiscard]] int freedom(std::size_t site) const { return static_cast<int>(charts_[site].units.size()); }
  [[nodiscard]] double spacing(std::size_t site) const { return charts_[site].spacing; }
  /// The site's own row. The rows ahead and behind along each coordinate follow it, in pairs.
  [[nodiscard]] Index centre(std::size_t site) const { return charts_[site].first; }
  /// `values` has one entry per row.
  [[nodiscard]] Quadratic fit(std::size_t site, std::span<const double> values) const;
  /// Where a step in the site's coordinates leads. It stops at a border that it meets.
  [[nodiscard]] Point moved(std::size_t site, std::span<const double> step) const;

 private:
  struct Chart {
    Point origin;
    Face face;
    std::vector<Point> units;
    std::vector<double> lengths;  ///< Of the units.
    std::vector<double> longest;  ///< What they may be.
    Index first = 0;
    double spacing = 0;
  };

  void lay_out(Site& site);
  bool rescale(std::span<Site> sites);

  const Space& space_;
  std::vector<Chart> charts_;
};

}  // namespace pirp::continuum

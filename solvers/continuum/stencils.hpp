// Derivatives in the parameters, from ordinary rows at nearby points. So every law, border and back end is
// served alike. Each site has its own coordinates, along the face that it lies on and in standard errors.
//
// With spacing h, the stencil has the centre, the points at +-h e_a, and those at +-h (e_a + e_b). Writing
// D(v) = (f(h v) + f(-h v) - 2 f(0)) / h^2, central differences give
//
//     g_a = (f(h e_a) - f(-h e_a)) / 2h,   H_aa = D(e_a),   H_ab = (D(e_a + e_b) - H_aa - H_bb) / 2.
#pragma once

#include "solvers/continuum/quadratic.hpp"
#include "solvers/continuum/space.hpp"

namespace pirp::continuum {

/// A point, with the local coordinates in which it moves.
struct Site {
  Point at;
  std::vector<double> scales;  ///< A standard error along each tangent, as last measured.
  /// Of the angles between the tangents, as in quadratic.hpp.
  std::vector<double> cosines;
  double zoom = 1;  ///< Shrinks the coordinates.
  /// Of its stencil, in its coordinates. A wide one is biased, and a narrow one magnifies rounding.
  double spacing = 0.01;

  static constexpr double kWidestSpacing = 0.05;
  /// A scale is a share of the axis's width. Below this share of the longest, a stencil's points would differ
  /// only by rounding.
  static constexpr double kSmallestScale = 1e-12;
};

inline Table places(const Space& space, std::span<const Site> sites) {
  Table table{space.dimensions()};
  for (const Site& site : sites) table.push_back(site.at);
  return table;
}

class Stencils {
 public:
  /// Measures the sites' scales anew, and starts again, up to `attempts` times, while any is far off.
  Stencils(const Space& space, std::span<Site> sites, int attempts = kMostAttempts);

  /// Enough to reach any scale.
  static constexpr int kMostAttempts = 6;

  Table points;
  std::unique_ptr<Channel> rows;

  [[nodiscard]] int freedom(std::size_t site) const { return static_cast<int>(charts_[site].units.size()); }
  [[nodiscard]] double spacing(std::size_t site) const { return charts_[site].spacing; }
  /// The stencil is far from the size that it should have had.
  [[nodiscard]] bool is_far_off(std::size_t site) const { return charts_[site].is_far_off; }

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
    std::vector<double> cosines;
    bool is_far_off = false;
  };

  void lay_out(Site& site);
  void rescale(std::span<Site> sites);
  void rescale(Site& site, Chart& chart, std::span<const double> lengths);

  const Space& space_;
  std::vector<Chart> charts_;
};

}  // namespace pirp::continuum

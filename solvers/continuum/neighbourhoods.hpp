// Which of many sites a point lies near, in standard errors, from what their stencils measured.
#pragma once

#include <optional>

#include "solvers/continuum/stencils.hpp"

namespace pirp::continuum {

class Neighbourhoods {
 public:
  /// A site's neighbourhood is what lies within `reach` of it, on its face and short of any break.
  Neighbourhoods(const Domain& domain, std::span<const Site> sites, double reach);

  /// The nearest site whose neighbourhood holds the point, and that is less than `within` away.
  [[nodiscard]] std::optional<std::size_t> nearest(const Point& point, double within = kInfinity) const;

 private:
  struct Neighbourhood {
    std::size_t index;
    Site site;
    Face face;
    std::vector<Point> tangents;
    Point low, high;  ///< A box around it.
  };

  [[nodiscard]] double distance(const Neighbourhood& around, const Point& point) const;

  const Domain& domain_;
  double reach_;
  std::size_t axis_ = 0;             ///< A free one.
  std::vector<Neighbourhood> all_;   ///< By their low ends along it.
  std::vector<double> highest_end_;  ///< Of any up to each.
};

}  // namespace pirp::continuum

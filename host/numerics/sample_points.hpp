// Points spread over a domain, from which searches start. Margins are in shares of each axis's width.
#pragma once

#include "host/numerics/domain.hpp"
#include "host/numerics/product_grid.hpp"

namespace pirp::numerics {

/// Points well inside the domain, in no special place. They are the same on every call. Throws NotComputable
/// if the domain has no interior.
std::vector<Point> generic_points(const Domain& domain, int count);

/// Up to `count` points of a domain of any dimension, with its two extreme corners and some faces among them.
Table scattered_points(const Domain& domain, Index count);

/// Adds points that lie evenly among the axes' edges, and so in the narrow features that generic points miss.
void add_probes_in_features(const Domain& domain, std::vector<Point>& points);

/// Adds generic points that close in on the middle of the domain, and on its point nearest to 0. On a wide
/// range, a curve has levelled off at all others.
void add_central_probes(const Domain& domain, std::vector<Point>& points);

/// The middles of the cells of an even grid, `count` to an axis, that lie strictly inside every cut.
Table cell_centres(Domain domain, int count);

/// About `budget` points in rows and columns, drawn in from the borders by the margin. Along an axis with
/// more edges than that, every cell gets its points.
struct SearchGrid {
  /// Throws NotComputable if even two points to an axis are too many.
  SearchGrid(const Domain& domain, Index budget, double margin);

  /// The points before and after point `i` along each axis. Where there is none, `i` stands in.
  [[nodiscard]] std::vector<std::pair<Index, Index>> neighbours(Index i) const;

  ProductGrid numbering;
  std::vector<Point> points;  ///< One is empty where the domain is cut away.
};

}  // namespace pirp::numerics

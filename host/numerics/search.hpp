// Where a function on a domain is highest, and where a map takes the same value twice.
// Distances and margins are in units of each axis's width.
#pragma once

#include <optional>

#include "host/numerics/basics.hpp"

namespace pirp::limits {

using Height = std::function<double(const Point&)>;
using Map = std::function<std::vector<double>(const Point&)>;

double distance(const Domain& domain, std::span<const double> a, std::span<const double> b);

/// Whether a point is within the ends of every axis, and not cut away.
bool covers(const Domain& domain, std::span<const double> point);

/// Points well inside the domain, in no special place. They are the same on every call.
std::vector<Point> scattered(const Domain& domain, int count);

/// The value at a point. Where a law degenerates on the edge, it is the limit from inside, and may be
/// infinite.
double edge_value(const Domain& domain, const Height& height, const Point& point);

/// About `budget` points in rows and columns, drawn in from the edges by the margin.
struct Lattice {
  Lattice(const Domain& domain, Index budget, double margin);

  /// The points before and after point `i` along each axis. Where there is none, `i` stands in.
  [[nodiscard]] std::vector<std::pair<Index, Index>> neighbours(Index i) const;

  std::vector<Index> counts;
  std::vector<Point> points;  ///< One is empty where the domain is cut away.
};

struct Summit {
  double height = -kInfinity;  ///< Infinite where the function is unbounded.
  std::vector<Point> points;   ///< In order: all where it is reached, or a spread of them.
  int dimension = 0;           ///< Of the set of such points.
};

Summit highest(const Domain& domain, const Height& height, Index budget);

/// Finds the other points at which a map has the same value.
class PreimageSearch {
 public:
  PreimageSearch(Domain domain, Map map);

  [[nodiscard]] std::vector<Point> of(const Point& point) const;
  /// Two points with one value that differ within the first `axes` coordinates, if a search finds any.
  [[nodiscard]] std::optional<std::pair<Point, Point>> example(int axes) const;

 private:
  [[nodiscard]] std::vector<double> scaled(const Point& point) const;
  [[nodiscard]] std::optional<Point> descend(Point point, const std::vector<double>& target) const;

  Domain domain_;
  Map map_;
  Lattice lattice_;
  std::vector<double> scales_;
  std::vector<std::vector<double>> images_;
  std::vector<double> reaches_;  ///< How far the image moves within the cells around each point.
};

}  // namespace pirp::limits

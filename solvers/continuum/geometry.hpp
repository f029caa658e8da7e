// Moving about a domain without leaving it. Lengths are in shares of each axis's range.
#pragma once

#include <numeric>
#include <vector>

#include "solvers/problem.hpp"

namespace pirp::continuum {

/// Rows that are needed only once are built about this many cells at a time.
inline constexpr Index kCellsAtOnce = 1 << 24;

inline double dot(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// The borders that a point lies on, as bits. An axis of listed values is always one.
struct Face {
  std::uint64_t axes = 0, cuts = 0;

  bool operator==(const Face&) const = default;
};

Face face_of(const Domain& domain, const Point& point);

/// Moves the point a short way into the domain, and onto the borders in `held`. False if that fails.
bool pull_inside(const Domain& domain, Point& point, Face held = {});

/// Orthogonal directions along the face, each of length 1.
std::vector<Point> tangents(const Domain& domain, const Point& point, Face face);

double distance(const Domain& domain, const Point& a, const Point& b);

Table table_of(std::span<const Point> points, int dimensions);

}  // namespace pirp::continuum

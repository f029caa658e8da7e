// Moving about a domain without leaving it. Lengths and margins are in shares of each axis's width.
#pragma once

#include <cstdint>
#include <set>

#include "host/numerics/domain.hpp"

namespace pirp::numerics {

/// The borders that a point lies on: its active constraints. An axis that is not free is always one.
struct Face {
  static constexpr std::size_t kMostAxes = 64;

  std::uint64_t axes = 0;  ///< One bit each.
  std::set<std::size_t> cuts;

  bool operator==(const Face&) const = default;
};

/// By differences, along the free axes.
Point scaled_gradient(const Domain& domain, const PointFunction& function, Point point);

Face face_of(const Domain& domain, const Point& point);

/// Moves the point a short way into the domain, and onto the borders in `held`. False if that fails.
bool project(const Domain& domain, Point& point, const Face& held = {});

/// The same, into the part of the domain that lies `margin` inside every border.
bool project_inside(const Domain& domain, Point& point, double margin);

/// Orthogonal directions along the face, each of length 1.
std::vector<Point> tangents(const Domain& domain, const Point& point, const Face& face);

/// In the Euclidean norm, over as many axes as `a` has.
double scaled_distance(const Domain& domain, std::span<const double> a, std::span<const double> b);

/// How far a point must move, in the maximum norm. It is infinite across an axis that is not free.
double travel_distance(const Domain& domain, const Point& from, const Point& to);

}  // namespace pirp::numerics

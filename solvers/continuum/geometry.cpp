#include "solvers/continuum/geometry.hpp"

#include <algorithm>

namespace pirp::continuum {
namespace {

bool has(std::uint64_t bits, std::size_t k) { return (bits >> k & 1) != 0; }
double range_of(const Axis& axis) { return axis.high - axis.low; }
bool is_listed(const Axis& axis) { return !axis.values.empty() || axis.low == axis.high; }

/// Orthonormal directions, each with how far a step must go along it.
struct Basis {
  std::vector<Point> directions;
  std::vector<double> lengths;

  /// Asks that step . direction = length, unless the earlier directions settle that already.
  void add(Point direction, double length) {
    const double size = std::sqrt(dot(direction, direction));
    for (std::size_t k = 0; k < directions.size(); ++k) {
      const double along = dot(direction, directions[k]);
      for (std::size_t j = 0; j < direction.size(); ++j) direction[j] -= along * directions[k][j];
      length -= along * lengths[k];
    }
    const double rest = std::sqrt(dot(direction, direction));
    if (!(rest > 1e-4 * size)) return;
    for (double& part : direction) part /= rest;
    directions.push_back(std::move(direction));
    lengths.push_back(length / rest);
  }
};

/// The normals of the face's cuts within its free axes, with the step that brings each cut to 0.
Basis normals(const Domain& domain, Point point, Face face) {
  Basis basis;
  for (std::size_t c = 0; c < domain.cuts.size(); ++c) {
    if (!has(face.cuts, c)) continue;
    Point gradient(point.size());
    for (std::size_t j = 0; j < point.size(); ++j) {
      if (has(face.axes, j)) continue;
      const Axis& axis = domain.axes[j];
      const double here = point[j], step = 1e-6 * range_of(axis);
      const double above = point[j] = smaller(axis.high, here + step), high = domain.cuts[c](point);
      const double below = point[j] = larger(axis.low, here - step), low = domain.cuts[c](point);
      gradient[j] = (high - low) / (above - below) * range_of(axis);
      point[j] = here;
    }
    basis.add(std::move(gradient), -domain.cuts[c](point));
  }
  return basis;
}

}  // namespace

Face face_of(const Domain& domain, const Point& point) {
  Face face;
  for (std::size_t j = 0; j < point.size(); ++j) {
    const Axis& axis = domain.axes[j];
    if (is_listed(axis) || point[j] == axis.low || point[j] == axis.high) face.axes |= 1ULL << j;
  }
  for (std::size_t c = 0; c < domain.cuts.size(); ++c) {
    if (domain.cuts[c](point) > -Domain::kCutSlack) face.cuts |= 1ULL << c;
  }
  return face;
}

bool pull_inside(const Domain& domain, Point& point, Face held) {
  for (int iteration = 0; iteration < 60; ++iteration) {
    for (std::size_t j = 0; j < point.size(); ++j) {
      const Axis& axis = domain.axes[j];
      if (is_listed(axis) || point[j] < axis.low || point[j] > axis.high) held.axes |= 1ULL << j;
      if (!is_listed(axis)) point[j] = std::clamp(point[j], axis.low, axis.high);
    }
    double worst = 0;
    for (std::size_t c = 0; c < domain.cuts.size(); ++c) {
      const double value = domain.cuts[c](point);
      if (std::isnan(value)) return false;
      if (value > Domain::kCutSlack / 16) held.cuts |= 1ULL << c;
      if (has(held.cuts, c)) worst = larger(worst, std::abs(value));
    }
    if (worst <= 4 * kEpsilon || (iteration > 4 && worst <= Domain::kCutSlack / 16)) return true;
    const Basis basis = normals(domain, point, held);
    if (basis.directions.empty() || iteration == 59) break;
    for (std::size_t k = 0; k < basis.directions.size(); ++k) {
      for (std::size_t j = 0; j < point.size(); ++j) {
        point[j] += basis.lengths[k] * basis.directions[k][j] * range_of(domain.axes[j]);
      }
    }
  }
  return domain.contains(point);
}

std::vector<Point> tangents(const Domain& domain, const Point& point, Face face) {
  Basis basis = normals(domain, point, face);
  const auto blocked = static_cast<std::ptrdiff_t>(basis.directions.size());
  for (std::size_t j = 0; j < point.size(); ++j) {
    if (has(face.axes, j)) continue;
    Point along(point.size());
    along[j] = 1;
    basis.add(std::move(along), 0);
  }
  basis.directions.erase(basis.directions.begin(), basis.directions.begin() + blocked);
  for (Point& direction : basis.directions) {
    for (std::size_t j = 0; j < point.size(); ++j) direction[j] *= range_of(domain.axes[j]);
  }
  return std::move(basis.directions);
}

double distance(const Domain& domain, const Point& a, const Point& b) {
  double farthest = 0;
  for (std::size_t j = 0; j < a.size(); ++j) {
    if (a[j] == b[j]) continue;
    farthest = larger(
        farthest, is_listed(domain.axes[j]) ? kInfinity : std::abs(a[j] - b[j]) / range_of(domain.axes[j]));
  }
  return farthest;
}

Table table_of(std::span<const Point> points, int dimensions) {
  Table table{dimensions};
  for (const Point& point : points) table.push_back(point);
  return table;
}

}  // namespace pirp::continuum

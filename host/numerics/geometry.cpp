#include "host/numerics/geometry.hpp"

#include "host/numerics/qr.hpp"
#include "host/numerics/vectors.hpp"

namespace pirp::numerics {
namespace {

/// For a cut's gradient. It is near the cube root of the rounding unit, as suits a central difference.
constexpr double kDifferenceStep = 1e-6;
/// Borders that meet at a smaller angle count as one, since a step onto both would be huge.
constexpr double kParallel = 1e-4;
/// A projection aims well within the slack, so that rounding cannot put its result outside.
constexpr double kOnBorder = Domain::kCutSlack / 16;
/// Newton's method reaches rounding in a few steps. It needs the many only where borders touch.
constexpr int kUsualSteps = 4, kMostSteps = 60;

bool has_bit(std::uint64_t bits, std::size_t k) { return (bits >> k & 1) != 0; }

/// One flag for each axis, of which there may be more than a Face has bits.
using HeldAxes = std::vector<bool>;

HeldAxes axes_of(const Face& face, std::size_t dimension) {
  HeldAxes held(dimension);
  for (std::size_t j = 0; j < smaller(dimension, Face::kMostAxes); ++j) held[j] = has_bit(face.axes, j);
  return held;
}

/// The gradients of some cuts, within the axes that are not held. An undefined one is 0.
Table normals(const Domain& domain, const Point& point, const HeldAxes& held,
              const std::set<std::size_t>& cuts) {
  Table all{static_cast<int>(point.size())};
  for (const std::size_t c : cuts) {
    Point gradient = scaled_gradient(domain, domain.cuts[c], point);
    for (std::size_t j = 0; j < point.size(); ++j) gradient[j] = held[j] ? 0 : gradient[j];
    if (!std::isfinite(norm(gradient))) std::ranges::fill(gradient, 0);
    all.push_back(gradient);
  }
  return all;
}

/// Brings the point within the ends of the free axes. Holds those that it had passed, and those not free.
void clamp_to_axes(const Domain& domain, Point& point, double margin, HeldAxes& held) {
  for (std::size_t j = 0; j < point.size(); ++j) {
    const Axis& axis = domain.axes[j];
    const double low = axis.low + margin * axis.width(), high = axis.high - margin * axis.width();
    if (!axis.is_free() || point[j] < low || point[j] > high) held[j] = true;
    if (axis.is_free()) point[j] = std::clamp(point[j], low, high);
  }
}

/// An active-set method. A border that the point passes is held from then on, and each Newton step is the
/// shortest that meets the held cuts to first order: cut + margin + gradient . step = 0.
bool project_onto(const Domain& domain, Point& point, Face held, double margin) {
  HeldAxes axes = axes_of(held, point.size());
  for (int steps = 0; steps < kMostSteps; ++steps) {
    clamp_to_axes(domain, point, margin, axes);
    std::vector<double> corrections;
    double worst = 0;
    for (std::size_t c = 0; c < domain.cuts.size(); ++c) {
      const double excess = domain.cuts[c](point) + margin;
      if (std::isnan(excess)) return false;
      if (excess > kOnBorder) held.cuts.insert(c);
      if (!held.cuts.contains(c)) continue;
      corrections.push_back(-excess);
      worst = larger(worst, std::abs(excess));
    }
    if (worst <= 4 * kEpsilon || (steps > kUsualSteps && worst <= kOnBorder)) return true;

    const Point step =
        least_norm_solution(normals(domain, point, axes, held.cuts), std::move(corrections), kParallel);
    if (!(norm(step) > 0) || steps + 1 == kMostSteps) break;
    for (std::size_t j = 0; j < point.size(); ++j) point[j] += step[j] * domain.axes[j].width();
  }
  // A cut that is computed with much rounding is never met exactly, and half the margin will do.
  return std::ranges::all_of(
      domain.cuts, [&](const PointFunction& cut) { return cut(point) + margin / 2 <= Domain::kCutSlack; });
}

}  // namespace

Point scaled_gradient(const Domain& domain, const PointFunction& function, Point point) {
  Point gradient(point.size());
  for (std::size_t j = 0; j < point.size(); ++j) {
    const Axis& axis = domain.axes[j];
    if (!axis.is_free()) continue;
    const double here = point[j], step = kDifferenceStep * axis.width();
    const double above = smaller(axis.high, here + step), below = larger(axis.low, here - step);
    const auto value_at = [&](double x) {
      point[j] = x;
      return function(point);
    };
    gradient[j] = (value_at(above) - value_at(below)) / (above - below) * axis.width();
    point[j] = here;
  }
  return gradient;
}

Face face_of(const Domain& domain, const Point& point) {
  Face face;
  for (std::size_t j = 0; j < point.size(); ++j) {
    const Axis& axis = domain.axes[j];
    const auto [low, high] = axis.smooth_stretch(point[j]);
    if (!axis.is_free() || point[j] == low || point[j] == high) face.axes |= 1ULL << j;
  }
  for (std::size_t c = 0; c < domain.cuts.size(); ++c) {
    if (domain.cuts[c](point) > -Domain::kCutSlack) face.cuts.insert(c);
  }
  return face;
}

bool project(const Domain& domain, Point& point, const Face& held) {
  return project_onto(domain, point, held, 0);
}

bool project_inside(const Domain& domain, Point& point, double margin) {
  // Clamping first leaves those axes free to move further in, as they must in a sharp corner.
  HeldAxes passed(point.size());
  clamp_to_axes(domain, point, margin, passed);
  return project_onto(domain, point, {}, margin);
}

std::vector<Point> tangents(const Domain& domain, const Point& point, const Face& face) {
  // The free axes, less their components along the normals and along one another.
  Table vectors = normals(domain, point, axes_of(face, point.size()), face.cuts);
  const Index first = vectors.size();
  for (std::size_t j = 0; j < point.size(); ++j) {
    if (has_bit(face.axes, j)) continue;
    vectors.values.resize(vectors.values.size() + point.size());
    vectors[vectors.size() - 1][j] = 1;
  }
  if (first > 0) orthogonalize(vectors, vectors.size(), norms(vectors, kParallel));

  std::vector<Point> directions;
  for (Index i = first; i < vectors.size(); ++i) {
    if (norm(vectors[i]) == 0) continue;
    Point& direction = directions.emplace_back(to_point(vectors[i]));
    for (std::size_t j = 0; j < point.size(); ++j) direction[j] *= domain.axes[j].width();
  }
  return directions;
}

double scaled_distance(const Domain& domain, std::span<const double> a, std::span<const double> b) {
  double squares = 0;
  for (std::size_t k = 0; k < a.size(); ++k) {
    if (domain.axes[k].width() > 0) squares += std::pow((a[k] - b[k]) / domain.axes[k].width(), 2);
  }
  return std::sqrt(squares);
}

double travel_distance(const Domain& domain, const Point& from, const Point& to) {
  double farthest = 0;
  for (std::size_t j = 0; j < from.size(); ++j) {
    if (from[j] == to[j]) continue;
    if (!domain.axes[j].is_free()) return kInfinity;
    farthest = larger(farthest, std::abs(from[j] - to[j]) / domain.axes[j].width());
  }
  return farthest;
}

}  // namespace pirp::numerics

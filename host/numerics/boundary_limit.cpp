// The function is read along a ray into the domain, at t and at 10 t. If it is smooth, Richardson's
// extrapolation gives the limit f(t) + (f(t) - f(10 t)) / 9. If it is the logarithm of a pole or a zero of
// order a, the two differ by a log 10 however small t is, and the limit is infinite.
#include "host/numerics/boundary_limit.hpp"

#include "host/numerics/even_coordinates.hpp"
#include "host/numerics/geometry.hpp"
#include "host/numerics/vectors.hpp"

namespace pirp::numerics {
namespace {

/// A point nearer than this share of the width to an axis's end is on it, but for rounding.
constexpr double kAtEnd = 1e-13;
/// The ray's length, in shares of the widths.
constexpr double kRayLength = 1e-3;
/// The value on the border stands if the one at this share of the ray agrees with it so closely.
constexpr double kBesideBorder = 1e-9, kContinuous = 1e-2;
/// t, as a share of the ray: far enough in for rounding to be harmless.
constexpr double kNear = 1e-3;
/// A larger difference over one decade is a pole or a zero, of order 0.02 or more.
constexpr double kUnboundedRise = 0.05;

bool is_interior(const Domain& domain, const Point& point) {
  for (std::size_t k = 0; k < point.size(); ++k) {
    const Axis& axis = domain.axes[k];
    const double clearance = std::min(point[k] - axis.low, axis.high - point[k]);
    if (!axis.is_free() || clearance >= kAtEnd * axis.width()) continue;
    if (clearance < kAtEnd * std::min(axis.width(), EvenCoordinate(axis).local_width(point[k]))) return false;
  }
  return std::ranges::all_of(domain.cuts, [&](const PointFunction& cut) { return cut(point) <= 0; });
}

}  // namespace

double value_or_boundary_limit(const Domain& domain, const ScalarField& function, const Point& point) {
  const double direct = function(point);
  if (!std::isnan(direct) && is_interior(domain, point)) return direct;

  // The slopes are irrational, so that the ray does not run along a diagonal on which a law degenerates.
  const EvenDomain even(domain);
  Point inner = even.from_given(point);
  for (const int k : domain.free_axes())
    inner[k] += kRayLength * even.domain().axes[k].width() / std::sqrt(k + 2);
  if (!project_inside(even.domain(), inner, kRayLength)) return direct;
  inner = even.to_given(inner);
  const auto along_ray = [&](double share) { return function(interpolate(point, inner, share)); };

  if (std::abs(direct - along_ray(kBesideBorder)) < kContinuous) return direct;
  const double near = along_ray(kNear), rise = near - along_ray(10 * kNear);
  if (std::isinf(near)) return near;
  return std::abs(rise) > kUnboundedRise ? rise * kInfinity : near + rise / 9;
}

}  // namespace pirp::numerics

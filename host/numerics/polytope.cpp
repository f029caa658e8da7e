// Fourier-Motzkin elimination, from the last parameter to the first. A cut that involves the last bounds it
// from below or above. That each lower bound be below each upper one is then a cut on the parameters before.
#include "host/numerics/polytope.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "pirp/error.hpp"

namespace pirp::numerics {
namespace {

using Line = SplineTable::Line;

/// A cut is of order 1. It is linear if it is within this of a linear function at so many points.
constexpr double kStraight = 1e-9;
constexpr int kLinearityProbes = 64;
/// A cut that changes by less than this along a whole axis does not involve it.
constexpr double kNoSlope = 1e-12;

[[noreturn]] void refuse_curved_edge() {
  throw InputError(
      "`where` gives the domain a curved edge, or one that is not written as linear, and a sampler's density "
      "needs straight ones");
}

/// The cut as a linear function, which the domain keeps at or below 0.
Line as_line(const PointFunction& cut, const Domain& domain) {
  const Point corner = domain.low_corner();
  Line line{cut(corner)};
  for (std::size_t d = 0; d < corner.size(); ++d) {
    Point along = corner;
    along[d] = domain.axes[d].high;
    line.push_back((cut(along) - cut(corner)) / domain.axes[d].width());
    line[0] -= line.back() * corner[d];
  }
  // Multiples of irrational numbers, modulo 1, spread evenly over the box.
  for (int probe = 1; probe <= kLinearityProbes; ++probe) {
    Point point;
    for (const Axis& axis : domain.axes) {
      const double share = std::fmod(probe * std::sqrt(2.0 + 5.0 * static_cast<double>(point.size())), 1);
      point.push_back(std::lerp(axis.low, axis.high, share));
    }
    if (!(std::abs(cut(point) - value_of(line, point)) < kStraight)) refuse_curved_edge();
  }
  return line;
}

void remove_repeats(std::vector<Line>& lines) {
  std::ranges::sort(lines);
  lines.erase(std::unique(lines.begin(), lines.end()), lines.end());
}

/// Returns the bounds on parameter `d`, and leaves in `cuts` what they ask of the parameters before it.
SplineTable::Axis eliminate(std::size_t d, const Axis& axis, std::vector<Line>& cuts) {
  SplineTable::Axis bounds{.lower = {{axis.low}}, .upper = {{axis.high}}};
  for (Line& cut : std::exchange(cuts, {})) {
    cut.resize(d + 2);
    const double slope = cut.back();
    cut.pop_back();
    if (std::abs(slope) * axis.width() < kNoSlope) {
      cuts.push_back(cut);
      continue;
    }
    for (double& term : cut) term = 0 - term / slope;  // Unlike a negation, this never gives -0.
    (slope > 0 ? bounds.upper : bounds.lower).push_back(cut);
  }
  remove_repeats(bounds.lower);
  remove_repeats(bounds.upper);
  for (const Line& low : bounds.lower) {
    for (Line high : bounds.upper) {
      high.resize(d + 1);
      for (std::size_t k = 0; k <= d; ++k) high[k] = (k < low.size() ? low[k] : 0) - high[k];
      cuts.push_back(high);
    }
  }
  return bounds;
}

}  // namespace

double value_of(const Line& line, std::span<const double> point) {
  return std::inner_product(line.begin() + 1, line.end(), point.begin(), line[0]);
}

std::vector<SplineTable::Axis> nested_bounds(const Domain& domain) {
  if (domain.cuts_may_hide_features) refuse_curved_edge();
  std::vector<Line> cuts(domain.cuts.size());
  std::ranges::transform(domain.cuts, cuts.begin(), [&](const auto& cut) { return as_line(cut, domain); });
  std::vector<SplineTable::Axis> axes(domain.axes.size());
  for (std::size_t d = axes.size(); d-- > 0;) axes[d] = eliminate(d, domain.axes[d], cuts);
  return axes;
}

}  // namespace pirp::numerics

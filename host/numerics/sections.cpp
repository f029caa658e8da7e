#include "host/numerics/sections.hpp"

#include <algorithm>
#include <boost/math/tools/minima.hpp>
#include <numbers>
#include <numeric>

#include "host/numerics/bisection.hpp"

namespace pirp::numerics {
namespace {

using std::numbers::pi;

/// The cells in which the section's own axis is scanned. The axes behind it only have to show that some point
/// is inside, and their scans nest, so they get fewer, and those with over two behind them the fewest.
constexpr int kScanCells = 32, kInnerScanCells = 8, kDeepScanCells = 2;
/// The bits to which Brent's method places a minimum, which gives its value to twice as many.
constexpr int kMinimumBits = 16;
/// Enough to take a cell down to the rounding of its axis.
constexpr int kEdgeHalvings = 52;
/// A section below this share of its axis is a point, widened by rounding.
constexpr double kEmptySection = 1e-14;

struct Scanned {
  double place, excess;

  [[nodiscard]] bool is_inside() const { return excess <= 0; }
};

/// Even steps along an axis, and the middles of its cells, of which every short stretch of the domain has
/// one.
std::vector<double> scan_places(const Axis& axis, int cells) {
  std::vector<double> places;
  for (int i = 0; i <= cells; ++i)
    places.push_back(std::lerp(axis.low, axis.high, static_cast<double>(i) / cells));
  for (std::size_t i = 1; i < axis.edges.size(); ++i) {
    const double middle = std::midpoint(axis.edges[i - 1], axis.edges[i]);
    if (axis.low < middle && middle < axis.high) places.push_back(middle);
  }
  std::ranges::sort(places);
  return places;
}

/// Adds the lowest place near the lowest one scanned, which finds a sliver of the domain between two of them.
void add_minimum(std::vector<Scanned>& scan, const std::function<double(double)>& excess) {
  const auto best = std::ranges::min_element(scan, {}, &Scanned::excess);
  const double low = (best == scan.begin() ? best : best - 1)->place;
  const double high = (best + 1 == scan.end() ? best : best + 1)->place;
  const auto [share, value] = boost::math::tools::brent_find_minima(
      [&](double share) { return excess(std::lerp(low, high, share)); }, 0.0, 1.0, kMinimumBits);
  scan.push_back({std::lerp(low, high, share), value});
  std::ranges::sort(scan, {}, &Scanned::place);
}

/// Not positive if some values of `axes` put the point inside, and otherwise how near they come.
double least_excess(const Domain& domain, Point& point, std::span<const int> axes) {
  if (axes.empty()) {
    double most = -kInfinity;
    for (const PointFunction& cut : domain.cuts) most = std::max(most, cut(point));
    return most;
  }
  const auto excess = [&](double x) {
    point[axes[0]] = x;
    return least_excess(domain, point, axes.subspan(1));
  };
  const Axis& axis = domain.axes[axes[0]];
  const bool deep = axes.size() > 2;
  const int cells = deep ? kDeepScanCells : kInnerScanCells;
  std::vector<Scanned> scan;
  for (const double x : scan_places(axis, cells)) {
    scan.push_back({x, excess(x)});
    if (scan.back().is_inside()) return scan.back().excess;
  }
  if (!deep) add_minimum(scan, excess);
  return std::ranges::min(scan, {}, &Scanned::excess).excess;
}

}  // namespace

double Section::at(double u) const {
  const double root = std::sin(pi / 2 * std::min(u, 1 - u)), depth = (high - low) * root * root;
  return u < 0.5 ? low + depth : high - depth;
}

double Section::parameter_at(double x) const {
  return 2 / pi * std::atan2(std::sqrt(x - low), std::sqrt(high - x));
}

double Section::slope(double x) const { return pi * std::sqrt(x - low) * std::sqrt(high - x); }

std::vector<Section> sections(const Domain& domain, Point point, std::span<const int> axes) {
  const Axis& axis = domain.axes[axes[0]];
  if (domain.cuts.empty()) return {{axis.low, axis.high}};
  const auto excess = [&](double x) {
    point[axes[0]] = x;
    return least_excess(domain, point, axes.subspan(1));
  };
  std::vector<Scanned> scan;
  for (const double x : scan_places(axis, kScanCells)) scan.push_back({x, excess(x)});
  const auto is_inside = std::mem_fn(&Scanned::is_inside);
  if (std::ranges::none_of(scan, is_inside)) add_minimum(scan, excess);

  const auto edge = [&](const Scanned& inside, const Scanned& outside) {
    const auto holds = [&](double x) { return excess(x) <= 0; };
    return bisect({inside.place, outside.place}, holds, {}, kEdgeHalvings).inside;
  };
  std::vector<Section> found;
  for (auto first = scan.begin(); (first = std::find_if(first, scan.end(), is_inside)) != scan.end();) {
    const auto after = std::find_if_not(first, scan.end(), is_inside);
    const Section section{first == scan.begin() ? axis.low : edge(*first, first[-1]),
                          after == scan.end() ? axis.high : edge(after[-1], *after)};
    if (section.high - section.low > kEmptySection * axis.width()) found.push_back(section);
    first = after;
  }
  return found;
}

}  // namespace pirp::numerics

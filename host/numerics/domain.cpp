#include "host/numerics/domain.hpp"

#include <algorithm>

#include "host/numerics/product_grid.hpp"

namespace pirp {

std::pair<double, double> Axis::smooth_stretch(double x) const {
  std::size_t next = std::ranges::lower_bound(breaks, x) - breaks.begin();
  next += next % 2;
  return {next == 0 ? low : breaks[next - 1], next == breaks.size() ? high : breaks[next]};
}

double Axis::smooth_length(double x) const {
  if (edges.size() <= 2) return width();
  const std::size_t cell = std::upper_bound(edges.begin() + 1, edges.end() - 1, x) - edges.begin() - 1;
  double longest = 0;
  for (std::size_t i = std::max<std::size_t>(cell, 1); i <= std::min(cell + 2, edges.size() - 1); ++i) {
    longest = std::max(longest, edges[i] - edges[i - 1]);
  }
  return longest;
}

bool Domain::is_grid() const {
  return std::none_of(axes.begin(), axes.end(), [](const Axis& axis) { return axis.values.empty(); });
}

std::vector<int> Domain::free_axes() const {
  std::vector<int> found;
  for (int k = 0; k < std::ssize(axes); ++k) {
    if (axes[k].is_free()) found.push_back(k);
  }
  return found;
}

Point Domain::low_corner() const {
  Point point;
  for (const Axis& axis : axes) point.push_back(axis.low);
  return point;
}

bool Domain::contains(std::span<const double> point) const {
  return std::all_of(cuts.begin(), cuts.end(),
                     [&](const PointFunction& cut) { return cut(point) <= kCutSlack; });
}

bool Domain::covers(std::span<const double> point) const {
  for (std::size_t k = 0; k < point.size(); ++k) {
    if (point[k] < axes[k].low || point[k] > axes[k].high) return false;
  }
  return contains(point);
}

Table Domain::grid_points() const {
  std::vector<Index> counts(axes.size());
  std::ranges::transform(axes, counts.begin(), [](const Axis& axis) { return std::ssize(axis.values); });
  const numerics::ProductGrid grid(counts);
  Table points{grid.axes()};
  Point point(axes.size());
  for (Index i = 0; i < grid.size(); ++i) {
    for (int k = 0; k < grid.axes(); ++k) point[k] = axes[k].values[grid.position(i, k)];
    if (contains(point)) points.push_back(point);
  }
  return points;
}

}  // namespace pirp

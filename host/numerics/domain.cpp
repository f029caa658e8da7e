#include "host/numerics/domain.hpp"

#include <algorithm>

namespace pirp {

bool Domain::is_grid() const {
  return std::none_of(axes.begin(), axes.end(), [](const Axis& axis) { return axis.values.empty(); });
}

bool Domain::contains(std::span<const double> point) const {
  return std::all_of(cuts.begin(), cuts.end(),
                     [&](const PointFunction& cut) { return cut(point) <= kCutSlack; });
}

Table Domain::grid_points() const {
  Table points{static_cast<int>(axes.size())};
  std::vector<std::size_t> digits(axes.size());
  std::vector<double> point(axes.size());
  for (int moved = 0; moved >= 0;) {
    for (int i = moved; i < points.width; ++i) point[i] = axes[i].values[digits[i]];
    if (contains(point)) points.push_back(point);
    for (moved = points.width - 1; moved >= 0 && ++digits[moved] == axes[moved].values.size(); --moved) {
      digits[moved] = 0;
    }
  }
  return points;
}

}  // namespace pirp

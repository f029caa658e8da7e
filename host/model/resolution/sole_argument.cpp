#include "host/model/resolution/sole_argument.hpp"

#include <algorithm>
#include <numeric>

#include "host/expr/minimize.hpp"
#include "host/numerics/bisection.hpp"

namespace pirp::model {
namespace {

/// In standard errors. An extreme is known, and a value is met, to within these, or to the rounding of a
/// formula.
constexpr double kExtremeDistance = 1e-11, kPreimageDistance = 1e-9, kRounding = 64 * kEpsilon;
/// Every order of four axes.
constexpr int kMostPaths = 24;

}  // namespace

std::optional<SoleArgument> SoleArgument::of(const Expr& argument, std::span<const Axis> axes,
                                             Distance distance) {
  const Function value(argument);
  const IsClose is_close = [&](double gap, const Point& point) {
    return gap <= kRounding * std::abs(value(point)) ||
           (gap < kInfinity && distance(gap, point) <= kExtremeDistance);
  };
  const auto least = minimize(argument, axes, is_close);
  const auto greatest = least ? minimize(-argument, axes, is_close) : std::nullopt;
  if (!least || !greatest || !(least->value < -greatest->value)) return {};
  return SoleArgument(argument, least->point, greatest->point, std::move(distance));
}

Point SoleArgument::crossing(double value, std::span<const int> order) const {
  Point point = least_;
  if (value <= value_(point)) return point;
  for (const int k : order) {
    const auto excess = [&](double x) {
      point[k] = x;
      return value_(point) - value;
    };
    if (!(excess(greatest_[k]) > 0)) continue;
    point[k] = find_root(excess, least_[k], greatest_[k]);
    break;
  }
  return point;
}

std::optional<Point> SoleArgument::preimage(double value) const {
  std::vector<int> order(least_.size());
  std::iota(order.begin(), order.end(), 0);
  for (int path = 0; path < kMostPaths; ++path) {
    Point point = crossing(value, order);
    const double miss = std::abs(value_(point) - value);
    if (miss <= kRounding * std::abs(value) || distance_(miss, point) <= kPreimageDistance) return point;
    if (!std::ranges::next_permutation(order).found) break;
  }
  return {};
}

}  // namespace pirp::model

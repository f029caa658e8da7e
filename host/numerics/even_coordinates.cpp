#include "host/numerics/even_coordinates.hpp"

#include <algorithm>

#include "host/numerics/partition.hpp"

namespace pirp::numerics {

bool has_features(const Axis& axis) {
  constexpr std::size_t kFewCells = 4;
  return axis.is_free() && axis.edges.size() > kFewCells + 1;
}

EvenCoordinate::EvenCoordinate(const Axis& axis) : knots_{axis.low, axis.high} {
  if (!has_features(axis)) return;
  const auto count = static_cast<double>(axis.edges.size());
  for (std::size_t i = 1; i < axis.edges.size(); ++i) {
    const double edge = axis.edges[i];
    if (axis.low < edge && edge < axis.high && !is_break(axis.edges[i - 1], edge, axis))
      knots_.push_back(edge);
    knots_.push_back(std::lerp(axis.low, axis.high, static_cast<double>(i) / count));
  }
  std::ranges::sort(knots_);
  knots_.erase(std::unique(knots_.begin(), knots_.end()), knots_.end());
}

std::size_t EvenCoordinate::piece_of(double x) const {
  return std::upper_bound(knots_.begin() + 1, knots_.end() - 1, x) - knots_.begin() - 1;
}

double EvenCoordinate::to_axis(double share) const {
  const double place = share * pieces(), piece = std::clamp(std::floor(place), 0.0, pieces() - 1);
  if (std::isnan(place)) return place;
  const auto i = static_cast<std::size_t>(piece);
  return std::lerp(knots_[i], knots_[i + 1], place - piece);
}

double EvenCoordinate::to_share(double x) const {
  const std::size_t i = piece_of(x);
  return (static_cast<double>(i) + (x - knots_[i]) / (knots_[i + 1] - knots_[i])) / pieces();
}

double EvenCoordinate::local_width(double x) const {
  const std::size_t i = piece_of(x);
  return (knots_[i + 1] - knots_[i]) * pieces();
}

EvenDomain::EvenDomain(const Domain& given) : domain_{given.axes} {
  for (int k = 0; k < std::ssize(given.axes); ++k) {
    if (!has_features(given.axes[k])) continue;
    const EvenCoordinate& coordinate = changed_.emplace_back(k, EvenCoordinate(given.axes[k])).second;
    Axis& axis = domain_.axes[k];
    axis.low = 0;
    axis.high = 1;
    for (double& edge : axis.edges) edge = std::clamp(coordinate.to_share(edge), 0.0, 1.0);
  }
  // It holds its own copy, since the cuts outlive this object.
  to_given_ = [changed = changed_](std::span<const double> even) {
    Point point = to_point(even);
    for (const auto& [k, coordinate] : changed) point[k] = coordinate.to_axis(point[k]);
    return point;
  };
  for (const PointFunction& cut : given.cuts) {
    domain_.cuts.emplace_back(
        [cut, to_given = to_given_](std::span<const double> even) { return cut(to_given(even)); });
  }
}

Point EvenDomain::from_given(Point point) const {
  for (const auto& [k, coordinate] : changed_) point[k] = coordinate.to_share(point[k]);
  return point;
}

}  // namespace pirp::numerics

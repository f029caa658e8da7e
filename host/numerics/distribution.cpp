#include "host/numerics/distribution.hpp"

#include <algorithm>

namespace pirp::limits {

Distribution Distribution::of(const Cubature& atoms, int axis) {
  std::vector<std::pair<double, double>> masses;
  for (Index i = 0; i < atoms.points.size(); ++i)
    masses.emplace_back(atoms.points[i][axis], atoms.weights[i]);
  std::ranges::sort(masses);
  Distribution steps;
  double total = 0;
  for (const auto& [place, mass] : masses) {
    steps.corners.emplace_back(place, total);
    steps.corners.emplace_back(place, total += mass);
  }
  return steps;
}

double Distribution::up_to(double place, bool inclusive) const {
  const auto next = std::ranges::partition_point(
      corners, [&](const auto& corner) { return inclusive ? corner.first <= place : corner.first < place; });
  if (next == corners.begin() || next == corners.end()) return next == corners.begin() ? 0 : 1;
  const auto& [from, below] = next[-1];
  return std::lerp(below, next->second, (place - from) / (next->first - from));
}

Separation separation(const Distribution& one, const std::vector<std::pair<double, Distribution>>& mixture) {
  std::vector<double> places;
  for (const auto& corner : one.corners) places.push_back(corner.first);
  for (const auto& part : mixture) {
    for (const auto& corner : part.second.corners) places.push_back(corner.first);
  }
  std::ranges::sort(places);
  const auto lead = [&](double place, bool inclusive) {
    double total = one.up_to(place, inclusive);
    for (const auto& [weight, other] : mixture) total -= weight * other.up_to(place, inclusive);
    return total;
  };
  Separation found;
  for (std::size_t i = 1; i < places.size(); ++i) {
    if (places[i] == places[i - 1]) continue;
    const double left = lead(places[i - 1], true), right = lead(places[i], false);
    const double both = std::abs(left) + std::abs(right);
    found.w1 +=
        (places[i] - places[i - 1]) / 2 * (left * right < 0 ? (left * left + right * right) / both : both);
    found.kolmogorov = std::max({found.kolmogorov, std::abs(left), std::abs(right)});
  }
  return found;
}

}  // namespace pirp::limits

#include "host/numerics/distribution.hpp"

#include <algorithm>

namespace pirp::numerics {
namespace {

/// The mean of |f| over an interval on which f runs straight from `left` to `right`.
double mean_magnitude(double left, double right) {
  const double both = std::abs(left) + std::abs(right);
  return (left * right < 0 ? (left * left + right * right) / both : both) / 2;
}

}  // namespace

DistributionFunction DistributionFunction::of(const DiscreteMeasure& atoms, int axis) {
  std::vector<std::pair<double, double>> masses(atoms.size());
  for (Index i = 0; i < atoms.size(); ++i) masses[i] = {atoms.points[i][axis], atoms.weights[i]};
  std::ranges::sort(masses);
  DistributionFunction steps;
  double total = 0;
  for (const auto& [place, mass] : masses) {
    steps.corners.push_back({place, total});
    total += mass;
    steps.corners.push_back({place, total});
  }
  return steps;
}

double DistributionFunction::up_to(double place, bool inclusive) const {
  const auto next = std::ranges::partition_point(corners, [&](const Corner& corner) {
    return inclusive ? corner.place <= place : corner.place < place;
  });
  if (next == corners.begin()) return 0;
  if (next == corners.end()) return 1;
  const Corner& last = next[-1];
  return std::lerp(last.mass_below, next->mass_below, (place - last.place) / (next->place - last.place));
}

DistributionDistances distances_between(const DistributionFunction& one, const DistributionMixture& mixture) {
  // F - G is linear between these places, so both distances are exact.
  std::vector<double> places;
  for (const auto& corner : one.corners) places.push_back(corner.place);
  for (const auto& part : mixture) {
    for (const auto& corner : part.second.corners) places.push_back(corner.place);
  }
  std::ranges::sort(places);
  const auto difference = [&](double place, bool inclusive) {
    double total = one.up_to(place, inclusive);
    for (const auto& [weight, other] : mixture) total -= weight * other.up_to(place, inclusive);
    return total;
  };
  DistributionDistances found;
  for (std::size_t i = 1; i < places.size(); ++i) {
    if (places[i] == places[i - 1]) continue;
    const double left = difference(places[i - 1], true), right = difference(places[i], false);
    found.wasserstein += (places[i] - places[i - 1]) * mean_magnitude(left, right);
    found.kolmogorov = std::max({found.kolmogorov, std::abs(left), std::abs(right)});
  }
  return found;
}

}  // namespace pirp::numerics

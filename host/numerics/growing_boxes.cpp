#include "host/numerics/growing_boxes.hpp"

#include <algorithm>
#include <cmath>

namespace pirp::numerics {
namespace {

/// Two ends give one limit, and two densities have one shape, if their logarithms agree to this.
constexpr double kSameLimit = 3e-5, kSameShape = 1e-7;
/// Shapes are compared at these distances from the start.
constexpr double kShapePlaces[] = {-6, -3, -1, 1, 3, 6};

constexpr const char* kUndecided = "the limit of growing boxes cannot be decided from the tails";
constexpr const char* kDepends = "the limit depends on how the boxes grow";

/// The sides on which both are not integrable.
std::vector<int> divergent_sides(const LineDensity& density, const LineDensity& base) {
  std::vector<int> sides;
  for (const int side : {-1, 1}) {
    const std::optional<bool> own = density.tail(side).is_integrable, other = base.tail(side).is_integrable;
    if (!own || !other) throw NotComputable(kUndecided);
    if (own != other)
      throw DependsOnBoxes("whether a conditional prior is proper changes with the parameters");
    if (!*own) sides.push_back(side);
  }
  return sides;
}

/// Of a function, as far as both densities can be computed.
Tail shared_tail(const LineFunction& function, const LineDensity& density, const LineDensity& base,
                 int side) {
  const double start = density.setting().start;
  if (!std::isfinite(function(start))) throw NotComputable(kUndecided);
  return trace_tail(function, start,
                    side * std::min(side * density.tail(side).edge, side * base.tail(side).edge));
}

double limit_at_ends(const LineFunction& function, const LineDensity& density, const LineDensity& base) {
  std::optional<double> found;
  for (const int side : divergent_sides(density, base)) {
    const Tail tail = shared_tail(function, density, base, side);
    if (!tail.limit && tail.is_settled && (tail.slope != 0 || tail.is_explosive()))
      throw DependsOnBoxes("there is no limit as the boxes grow");
    if (!tail.limit) throw NotComputable(kUndecided);
    if (found && std::abs(*found - *tail.limit) > kSameLimit) throw DependsOnBoxes(kDepends);
    found = tail.limit;
  }
  return found.value_or(0);
}

bool have_one_shape(const LineDensity& density, const LineDensity& base, double log_ratio) {
  return std::ranges::all_of(kShapePlaces, [&](double distance) {
    const double place = density.setting().start + distance;
    return std::abs(density.log_at(place) - base.log_at(place) - log_ratio) < kSameShape;
  });
}

/// The constant c of a density that levels off on one side, and is integrable on the other.
double mass_in_excess(const LineDensity& density, const Tail& tail, double level) {
  return std::exp(density.log_mass() - level) - tail.side * tail.edge;
}

}  // namespace

double log_mass_ratio(const LineDensity& density, const LineDensity& base) {
  return limit_at_ends([&](double x) { return density.log_at(x) - base.log_at(x); }, density, base);
}

double mean_difference(const LineDensity& density, const LineFunction& function, const LineDensity& base,
                       const LineFunction& base_function) {
  const double log_ratio = log_mass_ratio(density, base);
  const double at_ends =
      limit_at_ends([&](double x) { return function(x) - base_function(x); }, density, base);
  if (have_one_shape(density, base, log_ratio)) return at_ends;

  const std::vector<int> sides = divergent_sides(density, base);
  for (const int side : sides) {
    const Tail growth = shared_tail(function, density, base, side);
    const Tail &own = density.tail(side), &other = base.tail(side);
    if (!growth.is_settled || growth.is_explosive()) throw NotComputable(kUndecided);
    // Under a density that grows, the mass keeps to the very end of the interval, and forgets the bulk.
    if (growth.slope == 0 || own.slope > 0 || own.is_explosive()) continue;
    if (sides.size() > 1) throw DependsOnBoxes(kDepends);
    if (!own.limit || !other.limit) throw NotComputable(kUndecided);
    const double excess =
        mass_in_excess(density, own, *own.limit) - mass_in_excess(base, other, *other.limit);
    return at_ends - growth.slope * excess / 2;
  }
  return at_ends;
}

}  // namespace pirp::numerics

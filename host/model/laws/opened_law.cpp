#include "host/model/laws/opened_law.hpp"

#include "host/model/laws/formulas.hpp"

namespace pirp::model {
namespace {

/// This far along the line, the distance to an end is still a double, and a density is a power of it.
constexpr double kFarOnLine = 600;

}  // namespace

Expr place_on_line(const LineTransform& line, const Expr& value) {
  return line.to_line(clamp(value, line.ends.low, line.ends.high));
}

bool needs_opening(const Law& law) {
  const auto& [low, high] = law.support;
  return law.singular && low.is_constant() && high.is_constant() && !(is_open(low) && is_open(high));
}

Expr log_density_on_line(const Law& law, const LineTransform& line) {
  return substitute(law.log_density, line.opening(law.variable)) + line.log_slope(law.variable);
}

Law opened(const Law& law, const LineTransform& line) {
  const Expr& u = law.variable;
  Law open{.variable = u, .log_density = log_density_on_line(law, line), .checks = law.checks};
  if (!law.support.low.same(line.ends.low)) open.support.low = place_on_line(line, law.support.low);
  if (!law.support.high.same(line.ends.high)) open.support.high = place_on_line(line, law.support.high);
  const auto reach = [&](const Expr& end, double far) {
    const Expr place = place_on_line(line, end), height = substitute(open.log_density, {{u, far}});
    const Expr rate = abs(substitute(derivative(open.log_density, u), {{u, far}}));
    const Expr further = (tail_depth() + height - log(rate)) / rate;
    return select(abs(place) < kInfinity, place,
                  far + std::copysign(1, far) * select(0 < further, further, 0));
  };
  open.reach = {reach(law.reach.low, -kFarOnLine), reach(law.reach.high, kFarOnLine)};
  if (law.tails) open.tails = law.tails->at(u, line.from_line(u));
  for (const Expr& place : law.breaks) open.breaks.push_back(place_on_line(line, place));
  for (const Bump& bump : law.bumps) {
    const Expr centre = place_on_line(line, bump.centre);
    open.bumps.push_back({centre, min(bump.scale / exp(line.log_slope(centre)), 1)});
  }
  open.singular = !law.breaks.empty();
  return open;
}

}  // namespace pirp::model

#include "host/numerics/open_range.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace pirp::numerics {
namespace {

/// Of a distance from an end, as a share of the end's size.
constexpr double kSevenDigits = 1e-9;
/// A range that is narrow for its size is still followed this far, with fewer digits.
constexpr double kLeastReach = 6;

}  // namespace

double OpenRange::at(double position) const {
  if (std::isinf(low)) return std::isinf(high) ? std::sinh(position) : high - std::exp(-position);
  if (std::isinf(high)) return low + std::exp(position);
  const double depth = (high - low) / (1 + std::exp(std::abs(position)));
  return position < 0 ? low + depth : high - depth;
}

double OpenRange::position(double value) const {
  if (std::isinf(low) && std::isinf(high)) return std::asinh(value);
  return (std::isinf(low) ? 0 : std::log(value - low)) - (std::isinf(high) ? 0 : std::log(high - value));
}

double OpenRange::log_slope(double position) const {
  const double size = std::abs(position);
  if (is_bounded()) return std::log(high - low) - size - 2 * std::log1p(std::exp(-size));
  if (std::isinf(low) && std::isinf(high)) return size + std::log1p(std::exp(-2 * size)) - std::numbers::ln2;
  return std::isinf(high) ? position : -position;
}

double OpenRange::reach(int side, double farthest) const {
  if (std::isinf(end(side))) return side * farthest;
  if (end(side) == 0) return side * (farthest + (is_bounded() ? std::max(0.0, std::log(high - low)) : 0));
  const double depth = std::log((is_bounded() ? high - low : 1) / (kSevenDigits * std::abs(end(side))));
  return side * (is_bounded() ? std::max(depth, kLeastReach) : depth);
}

}  // namespace pirp::numerics

// An open range as the whole line. A value's position is the logit of its share of a finite range, the
// logarithm of its distance from the only end, or else its inverse hyperbolic sine. Towards any end, a power
// of the value is then an exponential of the position.
#pragma once

#include "common/portable.hpp"

namespace pirp::numerics {

struct OpenRange {
  double low = -kInfinity, high = kInfinity;

  [[nodiscard]] bool is_bounded() const { return high - low < kInfinity; }
  /// The low end for a side of -1, and the high end for 1.
  [[nodiscard]] double end(int side) const { return side < 0 ? low : high; }

  [[nodiscard]] double at(double position) const;
  /// Infinite at an end, and NaN outside.
  [[nodiscard]] double position(double value) const;
  /// log d value / d position
  [[nodiscard]] double log_slope(double position) const;
  /// The last position towards an end at which the distance from it keeps seven digits. It is at most
  /// `farthest` from 0, unless the range spans more than that.
  [[nodiscard]] double reach(int side, double farthest) const;
};

}  // namespace pirp::numerics

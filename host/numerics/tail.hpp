// How a function of a position goes on towards one end of the line, beyond where it can be computed.
//
// The function is followed outwards for as long as its values are finite and free of rounding noise. At a
// distance t past the last such place, it is taken to be
//
//     value + slope t + log_power log(1 + t / log_scale) + size (exp(rate t) - 1).
//
// As the log density of the position log x, the slope stands for a power of x, the logarithm for a power of
// log x, a positive rate for an exponential or a normal tail, and a negative one for a correction that fades.
// The form is fitted on two overlapping stretches, and what differs between them is its doubt.
#pragma once

#include <functional>
#include <optional>

namespace pirp::numerics {

/// It may give NaN where it has no value.
using LineFunction = std::function<double(double)>;

struct Tail {
  int side = 1;     ///< -1 towards the low end.
  double edge = 0;  ///< The last position at which the function itself is trusted.
  double value = 0, slope = 0, log_power = 0, log_scale = 1, size = 0, rate = 0;

  bool is_settled = false;            ///< The form can stand for the function.
  bool is_undefined_beyond = false;   ///< The function turns NaN there, with no sign of an overflow.
  std::optional<bool> is_integrable;  ///< Its exponential is, if that is beyond doubt.
  double doubt = 1;                   ///< Of that integral beyond the edge, as a share of it.
  std::optional<double> limit;        ///< If the function is seen to have a finite one.
  double slope_error = 0;             ///< Of a settled slope that is no simple fraction.
  bool ends_in_failure = false;       ///< And not at the reach, or at a depth.

  [[nodiscard]] bool covers(double position) const { return side * (position - edge) > 0; }
  [[nodiscard]] double at(double position) const;
  /// It rises or falls faster than any straight line.
  [[nodiscard]] bool is_explosive() const { return rate > 0; }
};

/// Below its peak by this much, a function's exponential is no double.
inline constexpr double kDeepestFall = 700;

/// From `start`, where the function must be finite, to no further than `reach`, or than it falls by `depth`.
Tail trace_tail(const LineFunction& function, double start, double reach, double depth = kDeepestFall);

}  // namespace pirp::numerics

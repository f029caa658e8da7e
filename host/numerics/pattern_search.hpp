// Local maximisation without derivatives, by the pattern search of Hooke and Jeeves (1961).
//
// An exploratory move tries a step each way along each axis, and keeps what rises. After a move from x to y,
// a pattern move explores around y + (y - x), which gathers speed along a ridge. Where nothing rises, the
// step shrinks. It needs no slope, and so finds the top of a kink, a jump or a pole too.
#pragma once

#include <functional>
#include <vector>

namespace pirp::numerics {

struct PointValue {
  std::vector<double> point;
  double value;
};

struct PatternSearch {
  /// The value at a point, which it may first move into the feasible set. Minus infinity where there is none.
  std::function<PointValue(std::vector<double>)> evaluate;
  /// The length of a step of 1 along each axis. An axis with 0 stays as it is.
  std::vector<double> units;
  /// The search ends when the step falls to this.
  double last_step = 1e-10;

  /// One step from a point along an axis.
  [[nodiscard]] PointValue step_from(std::vector<double> point, int axis, double step) const;
  /// It takes a bounded number of values, so a costly `evaluate` is the place to test for a deadline.
  [[nodiscard]] PointValue maximize(PointValue start, double first_step) const;

 private:
  [[nodiscard]] PointValue explore(PointValue best, double step) const;
};

}  // namespace pirp::numerics

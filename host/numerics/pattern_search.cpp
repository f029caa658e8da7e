#include "host/numerics/pattern_search.hpp"

#include <utility>

#include "host/numerics/vectors.hpp"

namespace pirp::numerics {
namespace {

/// For values of order 1, a smaller rise is rounding.
constexpr double kLeastRise = 1e-14;
/// The step shrinks by this. More than the usual 2, since pattern moves make up for a short step.
constexpr double kShrinkage = 4;
/// These end a search that creeps along a narrow ridge.
constexpr int kMostRounds = 400, kMostPatternMoves = 100;

bool rises(const PointValue& from, const PointValue& to) { return to.value > from.value + kLeastRise; }

}  // namespace

PointValue PatternSearch::step_from(std::vector<double> point, int axis, double step) const {
  point[axis] += step * units[axis];
  return evaluate(std::move(point));
}

PointValue PatternSearch::explore(PointValue best, double step) const {
  for (int axis = 0; axis < std::ssize(units); ++axis) {
    if (units[axis] == 0) continue;
    for (const double signed_step : {step, -step}) {
      PointValue trial = step_from(best.point, axis, signed_step);
      if (!rises(best, trial)) continue;
      best = std::move(trial);
      break;
    }
  }
  return best;
}

PointValue PatternSearch::maximize(PointValue start, double first_step) const {
  PointValue best = std::move(start);
  double step = first_step;
  for (int round = 0; round < kMostRounds && step > last_step && best.value < kInfinity; ++round) {
    PointValue next = explore(best, step);
    if (!rises(best, next)) step /= kShrinkage;
    for (int move = 0; move < kMostPatternMoves && rises(best, next); ++move) {
      PointValue ahead = explore(evaluate(interpolate(best.point, next.point, 2)), step);
      best = std::exchange(next, std::move(ahead));
    }
  }
  return best;
}

}  // namespace pirp::numerics

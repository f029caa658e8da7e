#include "host/model/laws/extreme_values.hpp"

#include "host/model/laws/formulas.hpp"
#include "host/model/laws/special_functions.hpp"

namespace pirp::model {
namespace {

/// With a smaller shape, the end lies so far off that a place would lose digits as a distance from it.
constexpr double kLeastShapeWithEnd = 1e-3;
/// Below this shape, mass crowds the upper end, and only the distance from it keeps enough digits.
constexpr double kCrowdingShape = -0.1;
/// Stands for an infinite w. Below, exp(-w) and its square are still doubles.
constexpr double kLowestReduced = -300, kHighestReduced = 1e300;

}  // namespace

ExtremeValueMap::ExtremeValueMap(const ArgumentChecks& need)
    : location_(need.finite(0, "location")),
      scale_(need.positive(1, "scale")),
      shape_(need.finite(2, "shape")) {}

Expr ExtremeValueMap::value_at(const Expr& w) const {
  return extreme_value_at(std::array{location_, scale_, shape_}, w);
}

/// Where scores are integrable, the reach stops while a distance from the end still has digits. That leaves
/// out a mass of exp(-60) at most.
Expr ExtremeValueMap::highest() const {
  constexpr double kLeastLogDistance = -30;
  const Expr is_capped = (-0.5 < shape_) * (shape_ * tail_depth() < kLeastLogDistance);
  return value_at(select(is_capped, kLeastLogDistance / shape_, tail_depth()));
}

Expr ExtremeValueMap::reduced(const Expr& y) const {
  const Expr z = (y - location_) * (1 / scale_);
  if (shape_.is(0)) return z;
  const Expr w = select(shape_ < kCrowdingShape, (log(ends().high - y) + log(-shape_ / scale_)) / shape_,
                        z * log1p_ratio(shape_ * z));
  // Beyond an end, w is NaN. These tests are not linear in y, so find_breaks() places nothing at them.
  return select((kLowestReduced < w) * (w < kHighestReduced), w,
                select(pow(z, 3) < 0, kLowestReduced, kHighestReduced));
}

SymbolicInterval ExtremeValueMap::ends() const {
  return {select(kLeastShapeWithEnd < shape_, end(), -kInfinity),
          select(shape_ < -kLeastShapeWithEnd, end(), kInfinity)};
}

Expr ExtremeValueMap::log_density(const Expr& w, const Expr& of_w) const {
  const Expr inside = of_w - shape_ * w - log(scale_);
  return shape_.is(0) ? inside : select(w < kHighestReduced, inside, -kInfinity);
}

Bump ExtremeValueMap::bump_at(const Expr& w) const {
  return {value_at(w), scale_ * exp(shape_ * w) / (1 + abs(shape_))};
}

Expr extreme_value_at(Arguments arguments, const Expr& w) {
  return arguments[0] + arguments[1] * w * expm1_ratio(arguments[2] * w);
}

}  // namespace pirp::model

// A vector of doubles as a scalar of the interpreter. Highway includes this once per instruction set.

namespace packed {

struct Pack {
  Vector lanes;
};

HWY_INLINE Pack truth(hn::Mask<Tag> holds) { return {hn::IfThenElseZero(holds, splat(1))}; }

HWY_INLINE Pack operator+(Pack a, Pack b) { return {a.lanes + b.lanes}; }
HWY_INLINE Pack operator-(Pack a, Pack b) { return {a.lanes - b.lanes}; }
HWY_INLINE Pack operator*(Pack a, Pack b) { return {a.lanes * b.lanes}; }
HWY_INLINE Pack operator/(Pack a, Pack b) { return {a.lanes / b.lanes}; }
HWY_INLINE Pack operator-(Pack a) { return {hn::Neg(a.lanes)}; }
HWY_INLINE Pack operator<(Pack a, Pack b) { return truth(a.lanes < b.lanes); }
HWY_INLINE Pack operator<=(Pack a, Pack b) { return truth(a.lanes <= b.lanes); }
HWY_INLINE Pack equal(Pack a, Pack b) { return truth(a.lanes == b.lanes); }
HWY_INLINE Pack times(Pack a, Pack b) { return {hn::IfThenZeroElse(a.lanes == splat(0), a.lanes * b.lanes)}; }
HWY_INLINE Pack abs(Pack a) { return {hn::Abs(a.lanes)}; }
HWY_INLINE Pack sqrt(Pack a) { return {hn::Sqrt(a.lanes)}; }
HWY_INLINE Pack exp(Pack a) { return {exponential(a.lanes)}; }
HWY_INLINE Pack log(Pack a) { return {logarithm(a.lanes)}; }

HWY_INLINE Pack select(Pack test, Pack yes, Pack no) {
  return {hn::IfThenElse(test.lanes == splat(0), no.lanes, yes.lanes)};
}

HWY_INLINE Pack min(Pack a, Pack b) {
  return {hn::IfThenElse(hn::Or(a.lanes < b.lanes, hn::IsNaN(a.lanes)), a.lanes, b.lanes)};
}

HWY_INLINE Pack max(Pack a, Pack b) {
  return {hn::IfThenElse(hn::Or(a.lanes > b.lanes, hn::IsNaN(a.lanes)), a.lanes, b.lanes)};
}

/// Kahan's form: the quotient undoes the rounding of 1 + a.
HWY_INLINE Pack log1p(Pack a) {
  const Vector x = a.lanes, sum = x + splat(1), seen = sum - splat(1);
  return {hn::IfThenElse(hn::Or(seen == splat(0), x == splat(kInfinity)), x, logarithm(sum) * (x / seen))};
}

/// For the operations that are too rare in a cell's formula to be worth a vector form.
template <Op op>
HWY_INLINE Pack lane_by_lane(Pack a, Pack b = {splat(0)}) {
  double first[kLanes], second[kLanes];
  hn::StoreU(a.lanes, kTag, first);
  hn::StoreU(b.lanes, kTag, second);
  for (int i = 0; i < kLanes; ++i) first[i] = pirp::apply(op, first[i], second[i], 0.0);
  return {hn::LoadU(kTag, first)};
}

HWY_INLINE Pack expm1(Pack a) { return lane_by_lane<Op::kExpm1>(a); }
HWY_INLINE Pack pow(Pack a, Pack b) { return lane_by_lane<Op::kPow>(a, b); }
HWY_INLINE Pack floor(Pack a) { return lane_by_lane<Op::kFloor>(a); }
HWY_INLINE Pack lgamma(Pack a) { return lane_by_lane<Op::kLgamma>(a); }
HWY_INLINE Pack erfc(Pack a) { return lane_by_lane<Op::kErfc>(a); }
HWY_INLINE Pack sin(Pack a) { return lane_by_lane<Op::kSin>(a); }
HWY_INLINE Pack cos(Pack a) { return lane_by_lane<Op::kCos>(a); }
HWY_INLINE Pack atan(Pack a) { return lane_by_lane<Op::kAtan>(a); }
HWY_INLINE Pack tanh(Pack a) { return lane_by_lane<Op::kTanh>(a); }

#include "common/apply-inl.hpp"

}  // namespace packed

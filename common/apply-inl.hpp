// What each operation means, for any scalar: a double, a pack of them, a dual number or an interval.
// There is no guard, since code for packs has to be compiled once for each instruction set.

template <class Scalar>
PIRP_HD inline Scalar apply(Op op, const Scalar& a, const Scalar& b, const Scalar& c) {
  using on_doubles::abs, on_doubles::equal, on_doubles::max, on_doubles::min;
  using on_doubles::select, on_doubles::times;
  switch (op) {  // clang-format off
    case Op::kAdd: return a + b;
    case Op::kSubtract: return a - b;
    case Op::kMultiply: return a * b;
    case Op::kTimes: return times(a, b);
    case Op::kDivide: return a / b;
    case Op::kMin: return min(a, b);
    case Op::kMax: return max(a, b);
    case Op::kLess: return Scalar(a < b);
    case Op::kLessEqual: return Scalar(a <= b);
    case Op::kEqual: return equal(a, b);
    case Op::kSelect: return select(a, b, c);
    case Op::kNegate: return -a;
    case Op::kAbs: return abs(a);
    case Op::kSqrt: return sqrt(a);
    case Op::kExp: return exp(a);
    case Op::kLog: return log(a);
    case Op::kLog1p: return log1p(a);
    case Op::kExpm1: return expm1(a);
    case Op::kPow: return pow(a, b);
    case Op::kFloor: return floor(a);
    case Op::kLgamma: return lgamma(a);
    case Op::kErfc: return erfc(a);
    case Op::kSin: return sin(a);
    case Op::kCos: return cos(a);
    case Op::kAtan: return atan(a);
    case Op::kTanh: return tanh(a);
  }  // clang-format on
  __builtin_unreachable();
}

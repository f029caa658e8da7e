// The bytecode on a block of cells. Highway includes this once per instruction set.

/// apply() defines every operation; these are the ones worth a vector form. False for the others.
HWY_INLINE bool apply_vectors(Op op, Operand x, Operand y, Operand z, double* into, int n) {
  const auto map = [&](auto function) {
    for_vectors(n, [&](auto place) {
      const auto load = [&](Operand from) {
        return from.uniform ? splat(*from.values) : place.load(from.values);
      };
      // A register has room for whole vectors, and the next load need not wait for those as for a masked
      // store.
      Whole{place.at}.store(function(load(x), load(y), load(z)), into);
    });
    return true;
  };
  using V = Vector;
  const auto truth = [](auto mask) { return hn::IfThenElseZero(mask, splat(1)); };
  switch (op) {  // clang-format off
    case Op::kAdd: return map([](V a, V b, V) { return a + b; });
    case Op::kSubtract: return map([](V a, V b, V) { return a - b; });
    case Op::kMultiply: return map([](V a, V b, V) { return a * b; });
    case Op::kTimes: return map([](V a, V b, V) { return hn::IfThenZeroElse(a == splat(0), a * b); });
    case Op::kDivide: return map([](V a, V b, V) { return a / b; });
    case Op::kMin: return map([](V a, V b, V) { return hn::IfThenElse(hn::Or(a < b, hn::IsNaN(a)), a, b); });
    case Op::kMax: return map([](V a, V b, V) { return hn::IfThenElse(hn::Or(a > b, hn::IsNaN(a)), a, b); });
    case Op::kLess: return map([&](V a, V b, V) { return truth(a < b); });
    case Op::kLessEqual: return map([&](V a, V b, V) { return truth(a <= b); });
    case Op::kEqual: return map([&](V a, V b, V) { return truth(a == b); });
    case Op::kSelect: return map([](V a, V b, V c) { return hn::IfThenElse(a == splat(0), c, b); });
    case Op::kNegate: return map([](V a, V, V) { return hn::Neg(a); });
    case Op::kAbs: return map([](V a, V, V) { return hn::Abs(a); });
    case Op::kSqrt: return map([](V a, V, V) { return hn::Sqrt(a); });
    case Op::kExp: return map([](V a, V, V) { return exponential(a); });
    case Op::kLog: return map([](V a, V, V) { return logarithm(a); });
    case Op::kLog1p: return map([](V a, V, V) {
      // Kahan's form: the quotient undoes the rounding of 1 + a.
      const V sum = a + splat(1), seen = sum - splat(1);
      return hn::IfThenElse(hn::Or(seen == splat(0), a == splat(kInfinity)), a, logarithm(sum) * (a / seen));
    });
    default: return false;
  }  // clang-format on
}

void interpret(std::span<const Instruction> code, Operand* registers, double* scratch, int n) {
  for (const Instruction& step : code) {
    const int arity = operand_count(step.op);
    const Operand a = registers[step.a], b = arity > 1 ? registers[step.b] : a,
                  c = arity > 2 ? registers[step.c] : a;
    double* into = scratch + static_cast<Index>(step.result) * kBlock;
    const bool uniform = a.uniform && b.uniform && c.uniform;
    // The result may overwrite an operand, so single values are read first.
    const double values[3] = {a.uniform ? *a.values : 0, b.uniform ? *b.values : 0,
                              c.uniform ? *c.values : 0};
    const auto held = [&](Operand from, int k) { return from.uniform ? Operand{values + k, true} : from; };
    const Operand x = held(a, 0), y = held(b, 1), z = held(c, 2);
    if (uniform || !apply_vectors(step.op, x, y, z, into, n)) {
      for (int i = 0; i < (uniform ? 1 : n); ++i) {
        into[i] = apply(step.op, x.values[x.uniform ? 0 : i], y.values[y.uniform ? 0 : i],
                        z.values[z.uniform ? 0 : i]);
      }
    }
    registers[step.result] = {into, uniform};
  }
}

// The bytecode on a block of cells. Highway includes this once per instruction set.

/// One operation on n cells. Flattening drops apply()'s switch from the loop, since `op` is a constant.
template <Op op>
HWY_FLATTEN void apply_to_block(Operand a, Operand b, Operand c, double* into, int n) {
  for_vectors(n, [&](auto place) {
    const auto load = [&](Operand from) {
      return packed::Pack{from.uniform ? splat(*from.values) : place.load(from.values)};
    };
    // A register has room for whole vectors, and the next load need not wait for those as for a masked store.
    Whole{place.at}.store(packed::apply(op, load(a), load(b), load(c)).lanes, into);
  });
}

template <int... kOps>
constexpr auto block_operations(std::integer_sequence<int, kOps...>) {
  return std::array{apply_to_block<static_cast<Op>(kOps)>...};
}

void interpret(std::span<const Instruction> code, Operand* registers, double* scratch, int n) {
  static constexpr auto kBlockOperations = block_operations(std::make_integer_sequence<int, kOperations>());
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
    if (uniform) {
      *into = pirp::apply(step.op, values[0], values[1], values[2]);
    } else {
      kBlockOperations[static_cast<int>(step.op)](held(a, 0), held(b, 1), held(c, 2), into, n);
    }
    registers[step.result] = {into, uniform};
  }
}

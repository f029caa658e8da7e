// Straight-line programs over doubles. Laws and expressions compile to them, for host and device alike.
#pragma once

#include <vector>

#include "common/portable.hpp"

namespace pirp {

enum class Op : std::uint16_t {
  kAdd,
  kSubtract,
  kMultiply,
  kTimes,  ///< a * b, but 0 wherever a is 0: this is how 0 log 0 = 0.
  kDivide,
  kMin,
  kMax,
  kLess,  ///< Comparisons give 1 or 0.
  kLessEqual,
  kEqual,
  kSelect,  ///< b where a is not 0, and otherwise c.
  kNegate,
  kAbs,
  kSqrt,
  kExp,
  kLog,
  kLog1p,
  kExpm1,
  kPow,
  kFloor,
  kLgamma,
  kErfc,
  kSin,
  kCos,
  kAtan,
  kTanh,
};

/// registers[result] = op(registers[a], registers[b], registers[c]). Unused operands name register 0.
struct Instruction {
  Op op;
  std::uint16_t result, a, b, c;
};

/// Registers hold the inputs, then the constants, then temporaries. Only temporaries are written.
struct Program {
  int inputs = 0;
  int registers = 0;
  std::vector<double> constants;
  std::vector<Instruction> code;
  std::vector<std::uint16_t> outputs;
};

PIRP_HD inline int operand_count(Op op) {
  return op == Op::kSelect ? 3 : op < Op::kSelect || op == Op::kPow ? 2 : 1;
}

PIRP_HD inline double apply(Op op, double a, double b, double c) {
  switch (op) {  // clang-format off
    case Op::kAdd: return a + b;
    case Op::kSubtract: return a - b;
    case Op::kMultiply: return a * b;
    case Op::kTimes: return a == 0 ? 0 : a * b;
    case Op::kDivide: return a / b;
    case Op::kMin: return a < b || a != a ? a : b;
    case Op::kMax: return a > b || a != a ? a : b;
    case Op::kLess: return a < b ? 1 : 0;
    case Op::kLessEqual: return a <= b ? 1 : 0;
    case Op::kEqual: return a == b ? 1 : 0;
    case Op::kSelect: return a != 0 ? b : c;
    case Op::kNegate: return -a;
    case Op::kAbs: return fabs(a);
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
  return NAN;
}

/// Runs `code` on anything that indexes like an array of doubles.
template <class Registers>
PIRP_HD void execute(const Instruction* code, int length, Registers&& registers) {
  for (int i = 0; i < length; ++i) {
    const Instruction step = code[i];
    registers[step.result] = apply(step.op, registers[step.a], registers[step.b], registers[step.c]);
  }
}

}  // namespace pirp

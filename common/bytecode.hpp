// Straight-line programs. Laws and expressions compile to them, for host and device alike.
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
inline constexpr int kOperations = static_cast<int>(Op::kTanh) + 1;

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

/// The operations that C++ lacks for doubles. Every other scalar has functions of these names too.
namespace on_doubles {
PIRP_HD inline double times(double a, double b) { return a == 0 ? 0 : a * b; }
/// Unlike fmin and fmax, these keep a NaN.
PIRP_HD inline double min(double a, double b) { return a < b || a != a ? a : b; }
PIRP_HD inline double max(double a, double b) { return a > b || a != a ? a : b; }
PIRP_HD inline double equal(double a, double b) { return a == b ? 1 : 0; }
PIRP_HD inline double select(double test, double yes, double no) { return test != 0 ? yes : no; }
PIRP_HD inline double abs(double a) { return fabs(a); }
}  // namespace on_doubles

#include "common/apply-inl.hpp"

/// Runs `code` on anything that indexes like an array of scalars.
template <class Registers>
PIRP_HD void execute(const Instruction* code, int length, Registers&& registers) {
  for (int i = 0; i < length; ++i) {
    const Instruction step = code[i];
    registers[step.result] = apply(step.op, registers[step.a], registers[step.b], registers[step.c]);
  }
}

}  // namespace pirp

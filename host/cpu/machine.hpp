#pragma once

#include <memory>
#include <vector>

#include "host/simd/kernels.hpp"

namespace pirp::cpu {

using simd::kBlock, simd::Kernels, simd::Operand;

/// A program with its registers, for a block of cells at a time.
class Machine {
 public:
  Machine(const Kernels& simd, const Program& program)
      : simd_(simd),
        program_(program),
        registers_(program.registers + 2),
        scratch_(new double[static_cast<std::size_t>(program.registers + 1) * kBlock]()) {
    for (std::size_t k = 0; k < program.constants.size(); ++k)
      registers_[program.inputs + k] = {&program.constants[k], true};
  }

  void bind(int input, Operand operand) { registers_[input] = operand; }
  /// Binds an input to its own block, for the caller to fill.
  double* own(int input) {
    double* block = scratch_.get() + static_cast<Index>(input) * kBlock;
    bind(input, {block, false});
    return block;
  }
  void run(int n) { simd_.interpret(program_.code, registers_.data(), scratch_.get(), n); }
  struct Logged {
    const double *values, *logs;
  };
  /// Runs it for its first output and that one's logarithms. Those come free if it ends in an exponential.
  Logged run_with_logs(int n) {
    const std::span<const Instruction> code = program_.code;
    const auto spare = static_cast<std::uint16_t>(program_.registers), result = program_.outputs[0];
    const bool is_exponential = !code.empty() && code.back().op == Op::kExp && code.back().result == result;
    const std::uint16_t known = is_exponential ? code.back().a : result;
    simd_.interpret(code.first(code.size() - is_exponential), registers_.data(), scratch_.get(), n);
    if (registers_[known].uniform) {
      spread_.assign(n, *registers_[known].values);
      registers_[spare + 1] = {spread_.data(), false};
    } else {
      registers_[spare + 1] = registers_[known];
    }
    const Instruction last{is_exponential ? Op::kExp : Op::kLog, spare,
                           static_cast<std::uint16_t>(spare + 1)};
    simd_.interpret({&last, 1}, registers_.data(), scratch_.get(), n);
    const double *given = registers_[spare + 1].values, *derived = registers_[spare].values;
    return is_exponential ? Logged{derived, given} : Logged{given, derived};
  }
  /// The first output as an array, even if every cell has the same value.
  const double* spread_output(int n) {
    if (!output(0).uniform) return output(0).values;
    spread_.assign(n, *output(0).values);
    return spread_.data();
  }
  [[nodiscard]] Operand output(int k) const { return registers_[program_.outputs[k]]; }
  [[nodiscard]] const double& output(int k, int i) const {
    return output(k).values[output(k).uniform ? 0 : i];
  }

 private:
  const Kernels& simd_;
  const Program& program_;
  std::vector<Operand> registers_;
  std::unique_ptr<double[]> scratch_;
  std::vector<double> spread_;
};

}  // namespace pirp::cpu

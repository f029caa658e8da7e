// Runs bytecode on the GPU. Its registers are indexed at run time, so they live in shared memory, or in
// global memory if a program has too many.
#pragma once

#include "common/bytecode.hpp"
#include "cuda/launch.cuh"

namespace pirp::cuda {

struct ProgramView {
  const Instruction* code;
  double* constants;
  const std::uint16_t* outputs;
  int length, inputs, constant_count;
  int own_registers;  ///< Those that each thread needs for itself: all but the constants.

  /// Of one run, if a quarter of the instructions are functions.
  [[nodiscard]] double flop() const { return kFunctionFlop * (1 + length / 4.0); }
};

class DeviceProgram {
 public:
  DeviceProgram(Context& context, const Program& program)
      : code_(context, program.code),
        constants_(context, program.constants),
        outputs_(context, program.outputs),
        inputs_(program.inputs),
        registers_(program.registers) {}

  [[nodiscard]] ProgramView view() const {
    const auto constant_count = static_cast<int>(constants_.size());
    return {
        code_.data(),   constants_.data(),          outputs_.data(), static_cast<int>(code_.size()), inputs_,
        constant_count, registers_ - constant_count};
  }

 private:
  Buffer<Instruction> code_;
  Buffer<double> constants_;
  Buffer<std::uint16_t> outputs_;
  int inputs_, registers_;
};

/// One thread's program and registers, which lie `stride` apart, between those of other threads.
struct Machine {
  const ProgramView& program;
  double* own;
  int stride;

  __device__ double& operator[](int index) const {
    const int constant = index - program.inputs;
    if (constant < 0) return own[index * stride];
    return constant < program.constant_count ? program.constants[constant]
                                             : own[(index - program.constant_count) * stride];
  }
  [[nodiscard]] __device__ double output(int k) const { return (*this)[program.outputs[k]]; }
  __device__ void run() const { execute(program.code, program.length, *this); }
};

/// Where a block's registers lie.
struct RegisterView {
  double* global;
  Index per_block;

  [[nodiscard]] __device__ double* of_block() const {
    return global == nullptr ? static_cast<double*>(dynamic_shared()) : global + block_index() * per_block;
  }
};

/// Room for `per_block` registers in each block of a launch, whose grid it adjusts.
class RegisterFile {
 public:
  RegisterFile(Context& context, Index per_block, Grid& grid) : per_block_(per_block) {
    constexpr Index kMostSharedBytes = 40 << 10;
    const Index bytes = per_block * static_cast<Index>(sizeof(double));
    if (bytes <= kMostSharedBytes) {
      grid.shared_bytes = bytes;
    } else {
      grid.blocks = smaller<Index>(grid.blocks, 4 * context.device().multiProcessorCount);
      global_ = Buffer<double>(context, grid.blocks * per_block);
    }
  }
  [[nodiscard]] RegisterView view() const { return {global_.data(), per_block_}; }

 private:
  Index per_block_;
  Buffer<double> global_;
};

}  // namespace pirp::cuda

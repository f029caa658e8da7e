// Runs a SampledProgram's parts on the GPU, with a thread for each data set.
#pragma once

#include "common/data_sets.hpp"
#include "cuda/machine.cuh"

namespace pirp::cuda {

/// One thread's inputs. Its data set's slots are `width` apart.
struct SlotValues {
  const double *constants, *point, *data;
  int width;

  [[nodiscard]] __device__ double operator[](Slot slot) const {
    return slot.place == Slot::kData ? data[Index{slot.index} * width]
                                     : (slot.place == Slot::kPoint ? point : constants)[slot.index];
  }
};

struct RowProgramView {
  ProgramView program;
  const Slot* inputs;
  const std::int32_t* outputs;
  Index rows;
  int output_count;

  __device__ void load(const Machine& machine, Index row, const SlotValues& values) const {
    for (int i = 0; i < program.inputs; ++i) machine[i] = values[inputs[row * program.inputs + i]];
  }
  [[nodiscard]] double flop() const { return program.flop() * static_cast<double>(rows); }
};

class DeviceRowProgram {
 public:
  DeviceRowProgram(Context& context, const RowProgram& rows)
      : program_(context, rows.program),
        inputs_(context, rows.inputs),
        outputs_(context, rows.outputs),
        rows_(rows.rows),
        output_count_(static_cast<int>(rows.program.outputs.size())) {}

  [[nodiscard]] RowProgramView view() const {
    return {program_.view(), inputs_.data(), outputs_.data(), rows_, output_count_};
  }

 private:
  DeviceProgram program_;
  Buffer<Slot> inputs_;
  Buffer<std::int32_t> outputs_;
  Index rows_;
  int output_count_;
};

inline constexpr int kMachineThreads = 128;

/// A warp's jobs are consecutive, and all of its threads take one at once.
template <class Work>
__global__ void __launch_bounds__(kMachineThreads, 4)
    machine_loop(Jobs warps, Index count, RegisterView registers, ProgramView program, Work work) {
  const Machine machine{program, registers.of_block() + thread_index(), block_threads()};
  const Index stride = grid_blocks() * block_threads(), end = smaller(count, warps.last * kWarp);
  for (Index i = warps.first * kWarp + block_index() * block_threads() + thread_index(); i < end; i += stride)
    work(machine, i);
}

/// Calls work(machine, i) for each i below `count`, on a thread each.
template <class Work>
void for_each_machine(Context& context, Index count, const ProgramView& program, const Work& work,
                      double flop_each) {
  constexpr int kWarpsInBlock = kMachineThreads / kWarp;
  in_launches(context, divide_up(count, kWarp), kWarp * flop_each, kWarpsInBlock, [&](Jobs warps) {
    Grid grid = grid_for(context, divide_up(warps.count(), kWarpsInBlock), kMachineThreads);
    const RegisterFile registers(context, Index{program.own_registers} * kMachineThreads, grid);
    launch(context, grid, machine_loop<Work>, warps, count, registers.view(), program, work);
  });
}

}  // namespace pirp::cuda

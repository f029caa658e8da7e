// Runs a SampledProgram on a block of data sets at a time, in SIMD along the block.
#pragma once

#include "common/data_sets.hpp"
#include "host/simd/kernels.hpp"
#include "host/simd/sampled_kernels.hpp"

namespace pirp::cpu {

/// One thread's interpreter. Each slot of the data is an array of `width` numbers.
class RowInterpreter {
 public:
  RowInterpreter(const SampledProgram& program, int width) : constants_(program.constants), width_(width) {}

  /// The outputs hold until the next call.
  void run(const RowProgram& rows, Index row, const double* point, const double* data);
  /// The same for one data set of the block, with `count` values of the first input.
  void run_across(const RowProgram& rows, Index row, const double* point, const double* data,
                  const double* first_input, int count);
  /// An array of the block's width, even where all of its values are the same.
  [[nodiscard]] const double* output(const Program& program, int number);
  [[nodiscard]] const double* find(const Slot& slot, const double* point, const double* data) const {
    if (slot.place == Slot::kData) return data + Index{slot.index} * width_;
    return (slot.place == Slot::kPoint ? point : constants_.data()) + slot.index;
  }

 private:
  void load(const RowProgram& rows, Index row, const double* point, const double* data, bool is_one_set);

  const simd::Kernels& simd_ = simd::kernels();
  const std::vector<double>& constants_;
  int width_;
  std::vector<simd::Operand> registers_;
  simd::AlignedNumbers scratch_, repeated_ = simd::AlignedNumbers(simd::kBlock);
};

/// One thread's means to draw.
class BlockDrawer {
 public:
  /// Keeps references to the simulation and the directions.
  BlockDrawer(const Simulation& simulation, std::span<const std::uint32_t> sobol_directions, int width);

  /// Writes what is kept of a source's data sets, from draw `first` on.
  void draw(std::span<const double> source, std::uint64_t seed, std::uint32_t first, double* into);

 private:
  [[nodiscard]] double* slot(Index index) { return data_.data() + index * width_; }
  /// Row i of `into` is the sum over k of left[i][k] * row k of `right`.
  void multiply(const Table& left, const double* right, double* into) const;
  void make_noise(std::uint64_t seed, std::uint32_t first);
  void take_step(const DrawStep& step, const double* point);
  void invert(const DrawStep& step, const double* point);
  /// Adds up the masses of the cells, for one data set.
  void tabulate(const DrawStep& step, Index row, const double* point, int draw);

  const simd::SampledKernels& simd_ = simd::sampled_kernels();
  const Simulation& simulation_;
  const SampledProgram& program_;
  std::span<const std::uint32_t> sobol_directions_;
  int width_;
  RowInterpreter interpreter_;
  RowProgram to_normal_;
  Table transposed_axes_;
  simd::AlignedNumbers data_, spare_, cell_middles_, cumulative_;
};

}  // namespace pirp::cpu

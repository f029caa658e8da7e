// Draws data sets on the GPU. They lie in blocks of one source's draws, each slot an array along the block.
#pragma once

#include "cuda/row_programs.cuh"

namespace pirp::cuda {

class Drawer {
 public:
  Drawer(Context& context, const DrawRequest& request, int width);

  [[nodiscard]] const double* constants() const { return constants_.data(); }
  /// Writes what is kept of these blocks.
  void draw(Jobs blocks, double* into) const;

 private:
  void draw_at_once(Jobs blocks, double* into) const;

  Context& context_;
  Simulation simulation_;
  std::uint64_t seed_;
  Index first_source_;
  int width_, blocks_each_, coefficient_count_;
  Buffer<double> sources_, constants_, axes_, projection_;
  Buffer<std::uint32_t> sobol_directions_;
  DeviceProgram to_normal_;
  std::vector<DeviceRowProgram> steps_;
};

/// How many numbers one buffer of a pass may hold.
inline Index numbers_at_once(const Context& context) { return 4 * context.scratch_numbers(); }

}  // namespace pirp::cuda

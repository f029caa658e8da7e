// What libpirp_cuda.so exports. It is loaded at run time, so that a machine without CUDA pays nothing for it.
#pragma once

#include "common/backend.hpp"

namespace pirp::cuda {

struct Module {
  /// `threads` of the host gather what is uploaded; 0 takes one per core.
  /// Throws std::runtime_error, with the reason, if there is no usable GPU.
  std::unique_ptr<Backend> (*make_backend)(int threads);
  /// Bytes read and written per second by a large copy within the GPU's memory.
  double (*copy_speed)();
};

}  // namespace pirp::cuda

extern "C" __attribute__((visibility("default"))) const pirp::cuda::Module* pirp_cuda_module();

// What libpirp_cuda.so exports. It is loaded at run time, so that a machine without CUDA pays nothing for it.
#pragma once

#include "common/backend.hpp"

namespace pirp::cuda {

/// What decides whether a card is worth using. The rates are its peaks, from its clocks.
struct Card {
  Index memory_bytes = 0;
  double bytes_per_second = 0;
  double flop_per_second = 0;  ///< In double precision.
};

/// Each of these throws BackendError, with the reason, if the card cannot be used.
struct Module {
  /// The card, without the cost of starting it.
  Card (*describe)();
  /// `threads` of the host gather what is uploaded; 0 takes one per core.
  std::unique_ptr<Backend> (*make_backend)(int threads);
  /// Bytes read and written per second by a large copy within the GPU's memory.
  double (*copy_speed)();
};

}  // namespace pirp::cuda

/// The number rises whenever this header or backend.hpp changes, so that a stale module is refused.
extern "C" __attribute__((visibility("default"))) const pirp::cuda::Module* pirp_cuda_module_4();

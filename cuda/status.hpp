// Turns CUDA's failures into exceptions, and its handles into owners.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <string>
#include <type_traits>

#include "common/backend.hpp"
#include "pirp/error.hpp"

namespace pirp::cuda {

/// Throws CardFull if memory ran out, and BackendError on any other failure.
inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Otherwise Thrust's next call would report it again.
  if (status == cudaErrorMemoryAllocation) throw CardFull();
  throw BackendError(std::string("CUDA reports \"") + cudaGetErrorString(status) + '"');
}

/// The same for a library, whose status of 0 is success.
template <class Status>
void check_library(const char* library, Status status, Status out_of_memory) {
  if (status == out_of_memory) throw CardFull();
  if (status != Status{}) throw BackendError(library + (" reports status " + std::to_string(status)));
}

template <class Pointer>
using Handle = std::unique_ptr<std::remove_pointer_t<Pointer>, cudaError_t (*)(Pointer)>;

}  // namespace pirp::cuda

// Thrust's CUDA policy, played by its sequential one.
#pragma once

#include <cuda_runtime_api.h>
#include <thrust/system/cpp/execution_policy.h>
#include <thrust/system_error.h>

#include "tests/emulator/parts.hpp"

namespace emulator {

struct ThrustPolicy : thrust::cpp::execution_policy<ThrustPolicy> {
  DeviceAccess access;
  [[nodiscard]] ThrustPolicy on(cudaStream_t stream) const {
    if (call_fails()) throw thrust::system_error(1, thrust::generic_category(), "an injected failure");
    catch_up(stream);
    return *this;
  }
};

}  // namespace emulator

THRUST_NAMESPACE_BEGIN
namespace cuda {

template <class Allocator>
emulator::ThrustPolicy par_nosync(Allocator allocator) {
  allocator.deallocate(allocator.allocate(1), 1);
  return {};
}

}  // namespace cuda
THRUST_NAMESPACE_END

// What the emulator's files share.
#pragma once

#include <cuda_runtime_api.h>

#include "tests/emulator/emulator.hpp"

namespace emulator {

/// Counts a call. True if it must fail.
bool call_fails();
inline cudaError_t status_of_call() { return call_fails() ? cudaErrorLaunchFailure : cudaSuccess; }
/// Counts an allocation. True if it must fail.
bool allocation_fails();
/// Counts a copy over the bus, and returns what must happen to the bytes once they have landed.
std::function<void(void* landed, std::size_t bytes)> damage_to_copy();

/// Fails unless these bytes lie within one device allocation.
void require_device(const void* memory, std::size_t bytes);

/// Work is done as late as CUDA allows: only when the host waits for it.
void enqueue(cudaStream_t stream, std::function<void()> work, bool is_kernel = false);
/// Does all queued work, without counting a wait. The libraries' stand-ins work at once, and so need it.
void catch_up(cudaStream_t stream);
bool another_stream_has_kernel(cudaStream_t stream);

}  // namespace emulator

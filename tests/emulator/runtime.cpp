// The CUDA runtime's description of the card, and its launches, against its real header.
#include <cuda_runtime.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>

#include "tests/emulator/parts.hpp"

namespace emulator {
namespace {

constexpr std::size_t kDefaultShared = 48 << 10, kMostShared = kSharedPerMultiprocessor - kSharedReserved;

std::map<const void*, std::size_t> shared_limits;

/// As if every thread took 128 registers.
int occupancy(std::size_t threads, std::size_t shared_bytes) {
  return static_cast<int>(
      std::min<std::size_t>({kBlocksPerMultiprocessor, 512 / threads,
                             kSharedPerMultiprocessor / (shared_bytes + kSharedReserved)}));
}

}  // namespace

cudaError_t launch(const cudaLaunchConfig_t& config, const void* kernel, std::function<void()> call) {
  if (call_fails()) return cudaErrorLaunchFailure;
  const unsigned blocks = config.gridDim.x, threads = config.blockDim.x;
  const bool together = config.numAttrs > 0 && config.attrs->id == cudaLaunchAttributeCooperative;
  const std::size_t shared_limit = shared_limits.try_emplace(kernel, kDefaultShared).first->second;
  if (blocks == 0 || blocks > INT32_MAX || threads == 0 || threads > 1024 || threads % 32 != 0 ||
      config.dynamicSmemBytes > shared_limit) {
    return cudaErrorInvalidConfiguration;
  }
  if (together && std::cmp_greater(blocks, kMultiprocessors * occupancy(threads, config.dynamicSmemBytes))) {
    return cudaErrorCooperativeLaunchTooLarge;
  }
  ++counts().launches;
  counts().cooperative_launches += together ? 1 : 0;
  counts().most_blocks_in_launch = std::max<long>(counts().most_blocks_in_launch, blocks);
  const auto work = [=, shared_bytes = config.dynamicSmemBytes, call = std::move(call)] {
    const double before = counts().kernel_flop;
    run(blocks, threads, shared_bytes, together, call);
    counts().most_flop_in_launch = std::max(counts().most_flop_in_launch, counts().kernel_flop - before);
  };
  enqueue(config.stream, work, true);
  return cudaSuccess;
}

}  // namespace emulator

using namespace emulator;

const char* cudaGetErrorString(cudaError_t status) {
  return status == cudaErrorLaunchFailure ? "an injected failure" : "a call that the emulator refuses";
}
cudaError_t cudaGetLastError() { return cudaSuccess; }

cudaError_t cudaGetDeviceCount(int* count) {
  *count = 1;
  return status_of_call();
}

cudaError_t cudaSetDevice(int device) { return device == 0 ? status_of_call() : cudaErrorInvalidDevice; }

cudaError_t cudaGetDevice(int* device) {
  *device = 0;
  return status_of_call();
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* device, int) {
  *device = {.name = "emulator (not a GPU)"};
  device->major = 9;
  device->totalGlobalMem = card().memory_bytes;
  device->multiProcessorCount = kMultiprocessors;
  device->maxBlocksPerMultiProcessor = kBlocksPerMultiprocessor;
  device->maxThreadsPerMultiProcessor = 512;
  device->sharedMemPerMultiprocessor = kSharedPerMultiprocessor;
  device->sharedMemPerBlockOptin = kMostShared;
  device->reservedSharedMemPerBlock = kSharedReserved;
  device->memoryPoolsSupported = device->cooperativeLaunch = 1;
  return status_of_call();
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int) {
  const std::map<cudaDeviceAttr, int> known{
      {cudaDevAttrClockRate, card().clock_kilohertz},
      {cudaDevAttrSingleToDoublePrecisionPerfRatio, card().floats_per_double},
      {cudaDevAttrMemoryClockRate, 2'600'000},
      {cudaDevAttrGlobalMemoryBusWidth, 5120}};
  if (!known.contains(attribute)) return cudaErrorInvalidValue;
  *value = known.at(attribute);
  return status_of_call();
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void*) {
  *attributes = {};
  return status_of_call();
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int bytes) {
  if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize || std::cmp_greater(bytes, kMostShared)) {
    return cudaErrorInvalidValue;
  }
  shared_limits[kernel] = bytes;
  return status_of_call();
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void*, int threads,
                                                          size_t shared_bytes) {
  *blocks = occupancy(threads, shared_bytes);
  return status_of_call();
}

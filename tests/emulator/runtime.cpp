// The CUDA runtime's functions, against its real header. Work is done as soon as it is queued.
#include <cuda_runtime.h>
#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>
#include <utility>

namespace emulator {
namespace {

constexpr std::size_t kDefaultShared = 48 << 10, kMostShared = kSharedPerMultiprocessor - kSharedReserved;

std::map<const char*, std::size_t> allocations;
std::map<const void*, std::size_t> shared_limits;
std::size_t memory_bytes = 64 << 20, used_bytes = 0;
int accesses = 0;

/// As if every thread took 128 registers.
int occupancy(std::size_t threads, std::size_t shared_bytes) {
  return static_cast<int>(
      std::min<std::size_t>({kBlocksPerMultiprocessor, 512 / threads,
                             kSharedPerMultiprocessor / (shared_bytes + kSharedReserved)}));
}

}  // namespace

std::size_t set_memory(std::size_t bytes) { return std::exchange(memory_bytes, bytes); }

Counts& counts() {
  static Counts counted;
  return counted;
}

DeviceAccess::DeviceAccess() {
  if (accesses++ > 0) return;
  for (const auto& [memory, bytes] : allocations) ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
}

DeviceAccess::DeviceAccess(const DeviceAccess&) : DeviceAccess() {}

DeviceAccess::~DeviceAccess() {
  if (--accesses > 0) return;
  for (const auto& [memory, bytes] : allocations) ASAN_POISON_MEMORY_REGION(memory, bytes);
}

void require_device(const void* memory, std::size_t bytes) {
  const auto* first = static_cast<const char*>(memory);
  const auto after = allocations.upper_bound(first);
  if (after == allocations.begin() || first + bytes > std::prev(after)->first + std::prev(after)->second) {
    fail("this is not device memory");
  }
}

cudaError_t launch(const cudaLaunchConfig_t& config, const void* kernel, const std::function<void()>& call) {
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
  run(blocks, threads, config.dynamicSmemBytes, together, call);
  return cudaSuccess;
}

}  // namespace emulator

using namespace emulator;

const char* cudaGetErrorString(cudaError_t) { return "the emulator refused a call"; }
cudaError_t cudaGetLastError() { return cudaSuccess; }

cudaError_t cudaGetDeviceCount(int* count) {
  *count = 1;
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* device) {
  *device = 0;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* device, int) {
  *device = {.name = "emulator (not a GPU)"};
  device->major = 9;
  device->totalGlobalMem = memory_bytes;
  device->multiProcessorCount = kMultiprocessors;
  device->maxBlocksPerMultiProcessor = kBlocksPerMultiprocessor;
  device->maxThreadsPerMultiProcessor = 512;
  device->sharedMemPerMultiprocessor = kSharedPerMultiprocessor;
  device->sharedMemPerBlockOptin = kMostShared;
  device->reservedSharedMemPerBlock = kSharedReserved;
  device->memoryPoolsSupported = device->cooperativeLaunch = 1;
  return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void*) {
  *attributes = {};
  return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int bytes) {
  if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize || std::cmp_greater(bytes, kMostShared)) {
    return cudaErrorInvalidValue;
  }
  shared_limits[kernel] = bytes;
  return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void*, int threads,
                                                          size_t shared_bytes) {
  *blocks = occupancy(threads, shared_bytes);
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t*, unsigned) { return cudaSuccess; }
cudaError_t cudaStreamDestroy(cudaStream_t) { return cudaSuccess; }

cudaError_t cudaStreamSynchronize(cudaStream_t) { return cudaSuccess; }

cudaError_t cudaMemPoolCreate(cudaMemPool_t*, const cudaMemPoolProps*) { return cudaSuccess; }
cudaError_t cudaMemPoolDestroy(cudaMemPool_t) { return cudaSuccess; }
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t, size_t) { return cudaSuccess; }
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr, void*) { return cudaSuccess; }

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t, cudaMemPoolAttr, void* value) {
  *static_cast<std::uint64_t*>(value) = used_bytes;
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t* unused, size_t* total) {
  *total = memory_bytes;
  *unused = memory_bytes - std::min(used_bytes, memory_bytes);
  return cudaSuccess;
}

// New memory reads as NaN, or as -1.
cudaError_t cudaMallocFromPoolAsync(void** memory, size_t bytes, cudaMemPool_t, cudaStream_t) {
  if (used_bytes + bytes > memory_bytes) return cudaErrorMemoryAllocation;
  const DeviceAccess access;
  *memory = std::memset(std::malloc(bytes), 0xff, bytes);
  allocations[static_cast<char*>(*memory)] = bytes;
  used_bytes += bytes;
  return cudaSuccess;
}

cudaError_t cudaFreeAsync(void* memory, cudaStream_t) {
  const DeviceAccess access;
  const auto allocation = allocations.extract(static_cast<char*>(memory));
  if (allocation.empty()) fail("this memory was not allocated");
  used_bytes -= allocation.mapped();
  std::free(memory);
  return cudaSuccess;
}

cudaError_t cudaHostAlloc(void** memory, size_t bytes, unsigned) {
  *memory = std::malloc(bytes);
  return cudaSuccess;
}

cudaError_t cudaFreeHost(void* memory) {
  std::free(memory);
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* memory, int byte, size_t bytes, cudaStream_t) {
  require_device(memory, bytes);
  const DeviceAccess access;
  std::memset(memory, byte, bytes);
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t) {
  if (kind != cudaMemcpyDeviceToHost) require_device(to, bytes);
  if (kind != cudaMemcpyHostToDevice) require_device(from, bytes);
  const DeviceAccess access;
  std::memcpy(to, from, bytes);
  return cudaSuccess;
}

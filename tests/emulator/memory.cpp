// CUDA's memory: on the card, page-locked on the host, and the copies between them.
#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>

#include "tests/emulator/parts.hpp"

namespace emulator {
namespace {

using Blocks = std::map<const char*, std::size_t>;

/// A block stays in `on_card` until its stream gets to freeing it. Its bytes can be had again at once.
Blocks on_card, page_locked;
std::size_t used_bytes = 0;
int accesses = 0;

bool within(const Blocks& blocks, const void* memory, std::size_t bytes) {
  const auto* first = static_cast<const char*>(memory);
  const auto after = blocks.upper_bound(first);
  return after != blocks.begin() && first + bytes <= std::prev(after)->first + std::prev(after)->second;
}

void count_transfer(const void* host, std::size_t bytes, bool up, cudaStream_t stream) {
  (up ? counts().bytes_up : counts().bytes_down) += bytes;
  if (!within(page_locked, host, bytes)) ++counts().pageable_copies;
  if (up && another_stream_has_kernel(stream)) ++counts().overlapped_uploads;
}

}  // namespace

DeviceAccess::DeviceAccess() {
  if (accesses++ > 0) return;
  for (const auto& [memory, bytes] : on_card) ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
}

DeviceAccess::DeviceAccess(const DeviceAccess&) : DeviceAccess() {}

DeviceAccess::~DeviceAccess() {
  if (--accesses > 0) return;
  for (const auto& [memory, bytes] : on_card) ASAN_POISON_MEMORY_REGION(memory, bytes);
}

void require_device(const void* memory, std::size_t bytes) {
  if (!within(on_card, memory, bytes)) fail("this is not device memory");
}

}  // namespace emulator

using namespace emulator;

cudaError_t cudaMemPoolCreate(cudaMemPool_t*, const cudaMemPoolProps*) { return status_of_call(); }
cudaError_t cudaMemPoolDestroy(cudaMemPool_t) { return cudaSuccess; }
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t, size_t) { return status_of_call(); }
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr, void*) { return status_of_call(); }

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t, cudaMemPoolAttr, void* value) {
  *static_cast<std::uint64_t*>(value) = used_bytes;
  return status_of_call();
}

cudaError_t cudaMemGetInfo(size_t* unused, size_t* total) {
  *total = card().memory_bytes;
  *unused = *total - std::min(used_bytes, *total);
  return status_of_call();
}

// New memory reads as NaN, or as -1.
cudaError_t cudaMallocFromPoolAsync(void** memory, size_t bytes, cudaMemPool_t, cudaStream_t) {
  if (call_fails()) return cudaErrorLaunchFailure;
  if (allocation_fails() || used_bytes + bytes > card().memory_bytes) return cudaErrorMemoryAllocation;
  *memory = std::memset(std::malloc(bytes), 0xff, bytes);
  if (accesses == 0) ASAN_POISON_MEMORY_REGION(*memory, bytes);
  on_card[static_cast<char*>(*memory)] = bytes;
  used_bytes += bytes;
  return cudaSuccess;
}

cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream) {
  const auto block = on_card.find(static_cast<char*>(memory));
  if (block == on_card.end()) fail("this memory was not allocated");
  used_bytes -= block->second;
  enqueue(stream, [=] {
    ASAN_UNPOISON_MEMORY_REGION(memory, block->second);
    on_card.erase(block);
    std::free(memory);
  });
  return cudaSuccess;
}

cudaError_t cudaHostAlloc(void** memory, size_t bytes, unsigned) {
  if (call_fails()) return cudaErrorLaunchFailure;
  if (allocation_fails()) return cudaErrorMemoryAllocation;
  *memory = std::memset(std::malloc(bytes), 0xff, bytes);
  page_locked[static_cast<char*>(*memory)] = bytes;
  return cudaSuccess;
}

cudaError_t cudaFreeHost(void* memory) {
  if (page_locked.erase(static_cast<char*>(memory)) == 0) fail("this memory was not page-locked");
  std::free(memory);
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* memory, int byte, size_t bytes, cudaStream_t stream) {
  if (call_fails()) return cudaErrorLaunchFailure;
  require_device(memory, bytes);
  enqueue(stream, [=] {
    const DeviceAccess access;
    std::memset(memory, byte, bytes);
  });
  return cudaSuccess;
}

// A copy from pageable memory is as late as any other: CUDA only says that it might be sooner.
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  if (call_fails()) return cudaErrorLaunchFailure;
  const bool up = kind == cudaMemcpyHostToDevice, down = kind == cudaMemcpyDeviceToHost;
  if (!down) require_device(to, bytes);
  if (!up) require_device(from, bytes);
  if (up || down) count_transfer(up ? from : to, bytes, up, stream);
  enqueue(stream, [=, damage = up || down ? damage_to_copy() : nullptr] {
    const DeviceAccess access;
    std::memcpy(to, from, bytes);
    if (damage) damage(to, bytes);
  });
  return cudaSuccess;
}

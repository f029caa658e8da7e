// A CUDA emulator for tests: the back end's own sources, compiled by the host's compiler, with a fiber for
// each thread. It finds wrong indices, missing barriers and waits, reads of unwritten memory, bad launches,
// and, under AddressSanitizer, the host touching device memory. It knows nothing of speed, streams or weak
// memory ordering.
#pragma once

#include <cstddef>
#include <functional>

namespace emulator {

/// Shuffles the order of blocks, warps and lanes from now on. With 0 they run in order.
void set_seed(unsigned seed);
/// The size of the device's memory. Returns what it was.
std::size_t set_memory(std::size_t bytes);

struct Counts {
  long launches = 0, cooperative_launches = 0;
};
Counts& counts();

inline constexpr int kMultiprocessors = 3, kBlocksPerMultiprocessor = 4;
inline constexpr std::size_t kSharedPerMultiprocessor = 228 << 10, kSharedReserved = 1 << 10;

/// Ends the program, as a fault ends a CUDA context.
[[noreturn]] void fail(const char* why);

/// While one exists, device memory may be touched.
struct DeviceAccess {
  DeviceAccess();
  DeviceAccess(const DeviceAccess&);
  ~DeviceAccess();
};
/// Fails unless these bytes lie within one device allocation.
void require_device(const void* memory, std::size_t bytes);

/// Runs a kernel. Blocks run one after another, or by turns if they are launched `together`.
void run(unsigned blocks, unsigned threads, std::size_t shared_bytes, bool together,
         const std::function<void()>& kernel);

// For the running thread. `site` tells barriers apart.
void* shared_memory();
void wait_for_block(int site);
void wait_for_warp(int site);
double exchange(double value, unsigned lane_mask, int site);
void give_way();
/// An asynchronous copy spoils its destination at once, and lands only when it is waited for.
void start_copy(void* shared, const void* global, std::size_t bytes);
void commit_copies();
void finish_copies(std::size_t groups_left);

}  // namespace emulator

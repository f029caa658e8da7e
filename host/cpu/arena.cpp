#include "host/cpu/arena.hpp"

#include <pthread.h>
#include <sys/mman.h>

#include <cstdlib>
#include <mutex>
#include <utility>

namespace pirp::cpu {
namespace {

constexpr Index kSmallBlock = 64 << 10, kHugePage = 2 << 20, kStandardBlock = 2 * kHugePage;
constexpr std::size_t kSmallBlocks = 12;

/// Spare blocks are all of one size, so keeping them does not raise the peak.
struct Spares {
  std::mutex mutex;
  std::vector<double*> blocks;
  int leases = 0;
} spares;

/// A child of fork() must not inherit the lock from a thread that it lacks.
void lock_spares() { spares.mutex.lock(); }
void unlock_spares() { spares.mutex.unlock(); }
[[maybe_unused]] const int fork_handler = pthread_atfork(lock_spares, unlock_spares, unlock_spares);

double* allocate(Index bytes) {
  if (bytes == kStandardBlock) {
    const std::lock_guard lock(spares.mutex);
    if (!spares.blocks.empty()) {
      double* block = spares.blocks.back();
      spares.blocks.pop_back();
      return block;
    }
  }
  const bool huge = bytes >= kStandardBlock;
  void* block = std::aligned_alloc(huge ? kHugePage : 64, bytes);
  if (block == nullptr) throw std::bad_alloc();
  if (huge) madvise(block, bytes, MADV_HUGEPAGE);
  return static_cast<double*>(block);
}

Index round_up(Index bytes, Index unit) { return (bytes + unit - 1) / unit * unit; }

/// A block holds several takes, so that little is left over at its end.
Index block_size(Index wanted, std::size_t blocks_so_far) {
  if (wanted > 4 * kStandardBlock) return round_up(wanted, kHugePage);
  if (4 * wanted > kStandardBlock) return round_up(4 * wanted, kHugePage);
  const bool small = blocks_so_far < kSmallBlocks && wanted <= kSmallBlock;
  return small ? larger(kSmallBlock, round_up(4 * wanted, 64)) : kStandardBlock;
}

}  // namespace

PageLease::PageLease() {
  const std::lock_guard lock(spares.mutex);
  ++spares.leases;
}

PageLease::~PageLease() {
  const std::lock_guard lock(spares.mutex);
  if (--spares.leases > 0) return;
  for (double* block : std::exchange(spares.blocks, {})) std::free(block);
}

Arena::~Arena() {
  const std::lock_guard lock(spares.mutex);
  for (const Block& block : blocks_) {
    if (block.bytes == kStandardBlock && spares.leases > 0) {
      spares.blocks.push_back(block.start);
    } else {
      std::free(block.start);
    }
  }
}

double* Arena::take(Index count) {
  while (count > left_) {
    if (next_block_ == blocks_.size()) {
      const Index bytes = block_size(count * static_cast<Index>(sizeof(double)), blocks_.size());
      blocks_.push_back({allocate(bytes), bytes});
    }
    next_ = blocks_[next_block_].start;
    left_ = blocks_[next_block_++].bytes / static_cast<Index>(sizeof(double));
  }
  left_ -= count;
  return std::exchange(next_, next_ + count);
}

void Arena::rewind() {
  next_block_ = 0;
  left_ = 0;
}

}  // namespace pirp::cpu

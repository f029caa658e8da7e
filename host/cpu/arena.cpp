#include "host/cpu/arena.hpp"

#include <pthread.h>
#include <sys/mman.h>

#include <atomic>
#include <cstdlib>
#include <map>
#include <mutex>
#include <utility>

namespace pirp::cpu {
namespace {

constexpr Index kSmallBlock = 64 << 10, kHugePage = 2 << 20, kStandardBlock = 2 * kHugePage;
constexpr std::size_t kSmallBlocks = 12;
/// The standard block under a frugal lease. It is about the least that holds several long rows.
constexpr Index kFrugalBlock = 256 << 10;

bool is_reusable(Index bytes) { return bytes == kStandardBlock || bytes == kFrugalBlock; }

/// A run's spare blocks are all of one size, so keeping them does not raise the peak.
struct Spares {
  std::mutex mutex;
  std::map<Index, std::vector<double*>> by_size;
  int leases = 0;
  std::atomic<int> frugal_leases = 0;
} spares;

/// A child of fork() must not inherit the lock from a thread that it lacks.
void lock_spares() { spares.mutex.lock(); }
void unlock_spares() { spares.mutex.unlock(); }
[[maybe_unused]] const int fork_handler = pthread_atfork(lock_spares, unlock_spares, unlock_spares);

double* allocate(Index bytes) {
  if (is_reusable(bytes)) {
    const std::lock_guard lock(spares.mutex);
    if (std::vector<double*>& blocks = spares.by_size[bytes]; !blocks.empty()) {
      double* block = blocks.back();
      blocks.pop_back();
      return block;
    }
  }
  const bool huge = bytes >= kStandardBlock && spares.frugal_leases == 0;
  void* block = std::aligned_alloc(huge ? kHugePage : 64, bytes);
  if (block == nullptr) throw std::bad_alloc();
  if (huge) madvise(block, bytes, MADV_HUGEPAGE);
  return static_cast<double*>(block);
}

Index round_up(Index bytes, Index unit) { return (bytes + unit - 1) / unit * unit; }

/// A block holds several takes, so that little is left over at its end.
Index block_size(Index wanted, std::size_t blocks_so_far) {
  if (spares.frugal_leases > 0) return 4 * wanted > kFrugalBlock ? round_up(wanted, 64) : kFrugalBlock;
  if (wanted > 4 * kStandardBlock) return round_up(wanted, kHugePage);
  if (4 * wanted > kStandardBlock) return round_up(4 * wanted, kHugePage);
  const bool small = blocks_so_far < kSmallBlocks && wanted <= kSmallBlock;
  return small ? larger(kSmallBlock, round_up(4 * wanted, 64)) : kStandardBlock;
}

}  // namespace

PageLease::PageLease(bool frugal) : frugal_(frugal) {
  if (frugal_) ++spares.frugal_leases;
  const std::lock_guard lock(spares.mutex);
  ++spares.leases;
}

PageLease::~PageLease() {
  if (frugal_) --spares.frugal_leases;
  const std::lock_guard lock(spares.mutex);
  if (--spares.leases > 0) return;
  for (const auto& [bytes, blocks] : std::exchange(spares.by_size, {})) {
    for (double* block : blocks) std::free(block);
  }
}

Arena::~Arena() {
  const std::lock_guard lock(spares.mutex);
  for (const Block& block : blocks_) {
    if (is_reusable(block.bytes) && spares.leases > 0) {
      spares.by_size[block.bytes].push_back(block.start);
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

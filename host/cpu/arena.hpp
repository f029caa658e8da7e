// Memory for rows and panels.
#pragma once

#include <memory>
#include <vector>

#include "common/portable.hpp"

namespace pirp::cpu {

/// While one of these lives, freed huge pages are kept for reuse. A search on a continuum builds and drops
/// channels all the time, and fresh pages would cost it more than the rows do.
class PageLease {
 public:
  /// While a `frugal` one lives, blocks are small, since each channel rounds up to them.
  explicit PageLease(bool frugal);
  PageLease(const PageLease&) = delete;
  PageLease& operator=(const PageLease&) = delete;
  ~PageLease();

 private:
  bool frugal_;
};

/// Hands out doubles that never move. It starts small, and goes on to huge pages.
class Arena {
 public:
  Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  /// Aligned to 64 bytes as long as every count is a multiple of 8.
  double* take(Index count);
  /// Takes everything back, keeping the memory.
  void rewind();

 private:
  struct Block {
    double* start;
    Index bytes;
  };

  std::vector<Block> blocks_;
  std::size_t next_block_ = 0;
  double* next_ = nullptr;
  Index left_ = 0;
};

}  // namespace pirp::cpu

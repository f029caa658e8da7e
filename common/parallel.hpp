// Loops over the host's threads.
#pragma once

#include <omp.h>

#include <algorithm>
#include <chrono>
#include <exception>
#include <vector>

#include "common/portable.hpp"

namespace pirp {

/// How many threads this much work, in cells, is worth.
inline int parts_for(Index cells, int threads) {
  constexpr Index kCellsPerThread = 1 << 17;
  return static_cast<int>(larger<Index>(1, smaller<Index>(threads, cells / kCellsPerThread)));
}

/// Where other programs hold the cores, threads wait a whole time slice for one another, which is far longer
/// than a short loop takes. After such a wait the parts run in turn for a while. They stay the same parts, so
/// sums do too.
class Contention {
 public:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] bool is_likely(Clock::time_point now) const { return now < alone_until_; }

  void note(Clock::time_point began, Clock::duration longest_part) {
    const Clock::time_point now = Clock::now();
    const Clock::duration waited = now - began - longest_part;
    if (waited > std::max<Clock::duration>(kTimeSlice, longest_part)) alone_until_ = now + kPatience * waited;
  }

 private:
  /// Waking an idle core takes far less than this.
  static constexpr std::chrono::milliseconds kTimeSlice{1};
  /// So waits cost a tenth of the time at most.
  static constexpr int kPatience = 10;

  Clock::time_point alone_until_;
};

inline thread_local Contention contention;

/// Calls work(part, first, last) on even shares of [0, n), in parallel. Rethrows the earliest part's
/// exception.
template <class Work>
void in_parts(Index n, int parts, Work&& work) {
  if (parts == 1) return work(0, Index{0}, n);
  std::vector<std::exception_ptr> failures(parts);
  std::vector<Contention::Clock::duration> taken(parts);
  const auto began = Contention::Clock::now();
  const bool together = omp_in_parallel() == 0 && !contention.is_likely(began);
#pragma omp parallel for num_threads(parts) schedule(static, 1) if (together)
  for (int part = 0; part < parts; ++part) {
    const auto start = Contention::Clock::now();
    try {
      work(part, n * part / parts, n * (part + 1) / parts);
    } catch (...) {
      failures[part] = std::current_exception();
    }
    taken[part] = Contention::Clock::now() - start;
  }
  if (together) contention.note(began, std::ranges::max(taken));
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace pirp

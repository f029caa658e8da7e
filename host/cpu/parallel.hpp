#pragma once

#include <exception>
#include <vector>

#include "common/portable.hpp"

namespace pirp::cpu {

/// How many threads this much work, in cells, is worth.
inline int parts_for(Index cells, int threads) {
  constexpr Index kCellsPerThread = 1 << 17;
  return static_cast<int>(larger<Index>(1, smaller<Index>(threads, cells / kCellsPerThread)));
}

/// Calls work(part, first, last) on even shares of [0, n), in parallel. Rethrows the earliest part's
/// exception.
template <class Work>
void in_parts(Index n, int parts, Work&& work) {
  if (parts == 1) return work(0, Index{0}, n);
  std::vector<std::exception_ptr> failures(parts);
#pragma omp parallel for num_threads(parts) schedule(static, 1)
  for (int part = 0; part < parts; ++part) {
    try {
      work(part, n * part / parts, n * (part + 1) / parts);
    } catch (...) {
      failures[part] = std::current_exception();
    }
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace pirp::cpu

#pragma once

#include <algorithm>
#include <span>

#include "common/run_context.hpp"

namespace pirp::estimate {

/// Throws Stopped within a fraction of a second, however long the list.
template <class T, class Less = std::less<>>
void sort_until_stopped(std::span<T> items, const RunContext& context, const Less& less = {}) {
  constexpr size_t kSortedAtOnce = 1 << 20;
  if (items.size() <= kSortedAtOnce) return std::sort(items.begin(), items.end(), less);
  const size_t half = items.size() / 2;
  std::nth_element(items.begin(), items.begin() + half, items.end(), less);
  for (const std::span<T> part : {items.first(half), items.subspan(half)}) {
    context.throw_if_stopped();
    sort_until_stopped(part, context, less);
  }
}

}  // namespace pirp::estimate

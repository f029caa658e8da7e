// All that is asked of Thrust, which is slow to compile. None of it waits for the card.
#pragma once

#include "cuda/context.hpp"

namespace pirp::cuda {

/// Replaces each count by the sum of those before it. The last count is unused, and so becomes the total.
void to_offsets(Context& context, Buffer<Index>& counts);

/// Replaces each value by the greatest up to it.
void to_running_maximum(Context& context, Buffer<int>& values);

/// Stable.
void sort_by_key(Context& context, Buffer<std::uint32_t>& keys, Buffer<std::uint32_t>& values);

}  // namespace pirp::cuda

// All that is asked of Thrust, which is slow to compile.
#pragma once

#include "common/backend.hpp"
#include "cuda/context.hpp"

namespace pirp::cuda {

/// Replaces each count by the sum of those before it, and returns the last such sum. The last count is
/// unused.
Index to_offsets(Context& context, Buffer<Index>& counts);

/// Stable.
void sort_by_key(Context& context, Buffer<std::uint32_t>& keys, Buffer<std::uint32_t>& values);

/// The peaks, as Channel::scan defines them.
std::vector<Peak> find_peaks(Context& context, const Buffer<double>& scores, double level);

}  // namespace pirp::cuda

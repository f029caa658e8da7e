#pragma once

#include "cuda/algorithms.hpp"
#include "cuda/launch.cuh"

namespace pirp::cuda {

/// Offsets for the sizes that size_of(i) gives, and then their total.
template <class Size>
Buffer<Index> offsets_of(Context& context, Index count, const Size& size_of) {
  Buffer<Index> offsets(context, count + 1);
  Index* sizes = offsets.data();
  for_each(context, count, [=] __device__(Index i) { sizes[i] = size_of(i); });
  to_offsets(context, offsets);
  return offsets;
}

}  // namespace pirp::cuda

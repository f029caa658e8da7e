#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/system/cuda/execution_policy.h>
#include <thrust/system_error.h>

#include "cuda/algorithms.hpp"

namespace pirp::cuda {
namespace {

/// Thrust's scratch memory comes from the pool: cudaMalloc and cudaFree would each stall the stream.
struct PoolAllocator {
  using value_type = char;
  Context* context;

  [[nodiscard]] char* allocate(std::ptrdiff_t bytes) const {
    return static_cast<char*>(context->allocate(bytes));
  }
  void deallocate(char* memory, std::size_t) const { context->release(memory); }
};

template <class Algorithm>
void on_device(Context& context, const Algorithm& algorithm) {
  try {
    algorithm(thrust::cuda::par_nosync(PoolAllocator{&context}).on(context.stream()));
  } catch (const thrust::system_error& error) {
    throw BackendError(std::string("Thrust reports \"") + error.what() + '"');
  }
}

struct Larger {
  PIRP_HD int operator()(int a, int b) const { return larger(a, b); }
};

}  // namespace

void to_offsets(Context& context, Buffer<Index>& counts) {
  context.fill_bytes(counts.data() + counts.size() - 1, 0, sizeof(Index));
  on_device(context, [&](const auto& policy) {
    thrust::exclusive_scan(policy, counts.data(), counts.data() + counts.size(), counts.data());
  });
}

void to_running_maximum(Context& context, Buffer<int>& values) {
  on_device(context, [&](const auto& policy) {
    thrust::inclusive_scan(policy, values.data(), values.data() + values.size(), values.data(), Larger{});
  });
}

void sort_by_key(Context& context, Buffer<std::uint32_t>& keys, Buffer<std::uint32_t>& values) {
  on_device(context, [&](const auto& policy) {
    thrust::stable_sort_by_key(policy, keys.data(), keys.data() + keys.size(), values.data());
  });
}

}  // namespace pirp::cuda

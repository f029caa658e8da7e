#include <thrust/copy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/system/cuda/execution_policy.h>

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

auto on_device(Context& context) {
  return thrust::cuda::par_nosync(PoolAllocator{&context}).on(context.stream());
}

struct ScoreOf {
  const double* scores;
  PIRP_HD Peak operator()(Index row) const { return {row, scores[row]}; }
};

struct IsPeak {
  const double* scores;
  Index rows;
  double level;

  PIRP_HD bool operator()(const Peak& here) const {
    return here.score > level && (here.row == 0 || here.score > scores[here.row - 1]) &&
           (here.row + 1 == rows || here.score >= scores[here.row + 1]);
  }
};

}  // namespace

Index to_offsets(Context& context, Buffer<Index>& counts) {
  context.fill_bytes(counts.data() + counts.size() - 1, 0, sizeof(Index));
  thrust::exclusive_scan(on_device(context), counts.data(), counts.data() + counts.size(), counts.data());
  return counts.download(counts.size() - 1);
}

void sort_by_key(Context& context, Buffer<std::uint32_t>& keys, Buffer<std::uint32_t>& values) {
  thrust::stable_sort_by_key(on_device(context), keys.data(), keys.data() + keys.size(), values.data());
}

std::vector<Peak> find_peaks(Context& context, const Buffer<double>& scores, double level) {
  const Buffer<Peak> room(context, divide_up(scores.size(), 2));  // No two peaks are neighbours.
  const auto rows =
      thrust::make_transform_iterator(thrust::counting_iterator<Index>(0), ScoreOf{scores.data()});
  const Peak* end = thrust::copy_if(on_device(context), rows, rows + scores.size(), room.data(),
                                    IsPeak{scores.data(), scores.size(), level});
  std::vector<Peak> peaks(end - room.data());
  room.download(peaks);
  return peaks;
}

}  // namespace pirp::cuda

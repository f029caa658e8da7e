// Launching kernels, and the two loops that most of them are.
#pragma once

#include <cuda_runtime.h>

#include "cuda/context.hpp"

namespace pirp::cuda {

#ifdef __CUDACC__
__device__ inline void* dynamic_shared() {
  extern __shared__ double2 shared_memory[];
  return shared_memory;
}
#endif

inline constexpr unsigned kWholeWarp = ~0U;
inline constexpr int kMostTeamThreads = 256;

__device__ inline int thread_index() { return static_cast<int>(threadIdx.x); }
__device__ inline int block_threads() { return static_cast<int>(blockDim.x); }
__device__ inline Index block_index() { return blockIdx.x; }
__device__ inline Index grid_blocks() { return gridDim.x; }

/// The sum over each aligned group of `lanes` threads of a warp. All of them get the same bits.
__device__ inline double sum_over_lanes(double value, int lanes) {
  for (int distance = lanes / 2; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(kWholeWarp, value, distance);
  }
  return value;
}

/// Binary search: how many of [0, n) pass a test that, once failed, fails for all after.
template <class Test>
__device__ Index count_leading(Index n, Test&& passes) {
  Index low = 0;
  while (low < n) {
    const Index middle = (low + n) / 2;
    if (passes(middle)) {
      low = middle + 1;
    } else {
      n = middle;
    }
  }
  return low;
}

/// A block as the team of common/team.hpp.
struct BlockTeam {
  double* scratch;  ///< In shared memory, one for each warp.

  template <class F>
  __device__ void each(int n, F&& visit) const {
    for (int i = thread_index(); i < n; i += block_threads()) visit(i);
    __syncthreads();
  }
  template <class F>
  __device__ double sum(int n, F&& term) const {
    double mine = 0;
    for (int i = thread_index(); i < n; i += block_threads()) mine += term(i);
    return sum(mine);
  }
  template <class F>
  __device__ double max(int n, F&& term) const {
    double mine = -kInfinity;
    for (int i = thread_index(); i < n; i += block_threads()) mine = larger<double>(mine, term(i));
    return max(mine);
  }
  /// Of one value from each thread.
  [[nodiscard]] __device__ double sum(double mine) const {
    return reduce(mine, [](double a, double b) { return a + b; });
  }
  [[nodiscard]] __device__ double max(double mine) const {
    return reduce(mine, [](double a, double b) { return fmax(a, b); });
  }

 private:
  template <class Join>
  __device__ double reduce(double value, Join join) const {
    for (int distance = kWarp / 2; distance > 0; distance /= 2) {
      value = join(value, __shfl_xor_sync(kWholeWarp, value, distance));
    }
    if (block_threads() > kWarp) {
      if (thread_index() % kWarp == 0) scratch[thread_index() / kWarp] = value;
      __syncthreads();
      value = scratch[0];
#pragma unroll 1
      for (int warp = 1; warp < block_threads() / kWarp; ++warp) value = join(value, scratch[warp]);
    }
    __syncthreads();
    return value;
  }
};

struct Grid {
  Index blocks;
  int threads;
  Index shared_bytes = 0;
  bool together = false;  ///< The blocks wait for one another, so all must be resident at once.
};

template <class... Parameters, class... Arguments>
void launch(Context& context, const Grid& grid, void (*kernel)(Parameters...),
            const Arguments&... arguments) {
  if (grid.blocks == 0) return;
  cudaLaunchAttribute together{};
  together.id = cudaLaunchAttributeCooperative;
  together.val.cooperative = 1;
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(static_cast<unsigned>(grid.blocks));
  config.blockDim = dim3(grid.threads);
  config.dynamicSmemBytes = grid.shared_bytes;
  config.stream = context.stream();
  config.attrs = &together;
  config.numAttrs = grid.together ? 1 : 0;
  check(cudaLaunchKernelEx(&config, kernel, arguments...));
}

/// A block for each of `count` jobs, or as many as fill the GPU a few times over.
inline Grid grid_for(const Context& context, Index count, int threads) {
  return {smaller<Index>(count, 4 * context.full_grid(threads)), threads};
}

/// The size of a team for jobs of about this many cells.
inline int team_threads(Index cells) { return power_of_two(cells / 8, kWarp, kMostTeamThreads); }

/// The jobs from `first` up to `last`.
struct Jobs {
  Index first, last;

  [[nodiscard]] PIRP_HD Index count() const { return last - first; }
};

/// About what an exponential, a logarithm or a sine costs.
inline constexpr double kFunctionFlop = 50;

/// Calls launch(jobs) on stretches of [0, count), each within Context::flop_per_launch(). Fewer jobs than one
/// block on each multiprocessor takes would be no quicker, so a stretch has at least those.
template <class Launch>
void in_launches(const Context& context, Index count, double flop_each, int jobs_per_block, Launch&& launch) {
  const double affordable = smaller(context.flop_per_launch() / flop_each, static_cast<double>(count));
  const Index at_once =
      larger(static_cast<Index>(affordable), Index{jobs_per_block} * context.device().multiProcessorCount);
  for (Index first = 0; first < count; first += at_once) launch(Jobs{first, smaller(count, first + at_once)});
}

template <class Work>
__global__ void __launch_bounds__(kMostTeamThreads, 4) thread_loop(Jobs jobs, Work work) {
  const Index stride = grid_blocks() * block_threads();
  for (Index i = jobs.first + block_index() * block_threads() + thread_index(); i < jobs.last; i += stride)
    work(i);
}

template <class Work>
__global__ void __launch_bounds__(kMostTeamThreads, 4) team_loop(Jobs jobs, Work work) {
  __shared__ double scratch[kMostTeamThreads / kWarp];
  for (Index i = jobs.first + block_index(); i < jobs.last; i += grid_blocks()) work(BlockTeam{scratch}, i);
}

/// Calls work(i) for each i below `count`, on a thread each.
template <class Work>
void for_each(Context& context, Index count, const Work& work, double flop_each = 1) {
  const int threads = power_of_two(count, kWarp, kMostTeamThreads);
  in_launches(context, count, flop_each, threads, [&](Jobs jobs) {
    launch(context, grid_for(context, divide_up(jobs.count(), threads), threads), thread_loop<Work>, jobs,
           work);
  });
}

/// Calls work(team, i) for each i below `count`, on a block each.
template <class Work>
void for_each_team(Context& context, Index count, int threads, const Work& work, double flop_each = 1) {
  in_launches(context, count, flop_each, 1, [&](Jobs jobs) {
    launch(context, grid_for(context, jobs.count(), threads), team_loop<Work>, jobs, work);
  });
}

}  // namespace pirp::cuda

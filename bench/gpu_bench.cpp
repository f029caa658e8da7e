// What only a GPU host needs: cuBLAS's two-GEMV sweep, a batch of 100,000 channels, and what `auto` costs a
// small problem. It links with cuBLAS, so it starts only where that is installed.
#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include "bench/backends.hpp"
#include "host/api/benchmark_speeds.hpp"
#include "pirp/capacity.hpp"

namespace pirp::bench {
namespace {

using ::benchmark::State;

/// The two products alone, without the logarithms and the update, which flatters them.
void cublas_gemvs(State& state) {
  const auto width = static_cast<int>(state.range(0));
  std::size_t unused = 0, total = 0;
  if (cudaMemGetInfo(&unused, &total) != cudaSuccess) return state.SkipWithError("there is no GPU");
  const Index cells = std::min<Index>(1 << 30, static_cast<Index>(unused / 3 / sizeof(double)));
  const auto rows = static_cast<int>(cells / width);

  double* memory = nullptr;
  cublasHandle_t blas = nullptr;
  const std::size_t bytes = (cells + 2 * (rows + width)) * sizeof(double);
  bool sound = cudaMalloc(reinterpret_cast<void**>(&memory), bytes) == cudaSuccess &&
               cublasCreate(&blas) == CUBLAS_STATUS_SUCCESS;
  const Matrix some = random_channels(1, 1024, 4096, 1).front();
  for (std::size_t at = 0, piece = sizeof(double) << 22; sound && at < bytes; at += piece) {
    sound = cudaMemcpy(memory + at / sizeof(double), some.values, std::min(piece, bytes - at),
                       cudaMemcpyHostToDevice) == cudaSuccess;
  }
  const auto multiply = [&](cublasOperation_t operation, Index from, Index to) {
    const double one = 1, zero = 0;
    return cublasDgemv(blas, operation, width, rows, &one, memory, width, memory + from, 1, &zero,
                       memory + to, 1) == CUBLAS_STATUS_SUCCESS;
  };
  const Index per_row = cells, per_column = cells + 2 * rows;
  const auto sweep = [&] {
    return multiply(CUBLAS_OP_N, per_row, per_column) &&
           multiply(CUBLAS_OP_T, per_column + width, per_row + rows) &&
           cudaDeviceSynchronize() == cudaSuccess;
  };
  sound = sound && sweep();
  for ([[maybe_unused]] auto iteration : state) sound = sound && sweep();
  if (!sound) state.SkipWithError("a CUDA call failed");
  state.SetBytesProcessed(state.iterations() * rows * width * static_cast<Index>(sizeof(double)));
  cublasDestroy(blas);
  cudaFree(memory);
}
BENCHMARK(cublas_gemvs)
    ->Arg(256)
    ->Arg(1025)
    ->Arg(4096)
    ->Arg(16384)
    ->Arg(65536)
    ->UseRealTime()
    ->Unit(::benchmark::kMillisecond);

/// From matrices on the host to results, transfer included.
void solve_channels(State& state, Device device, Index count, Index size) {
  const std::vector<Matrix> channels = random_channels(count, size, size, 10);
  CapacityOptions options;
  options.device = device;
  capacity(channels.front(), options);
  for ([[maybe_unused]] auto iteration : state) {
    const Report report = capacity(channels, options);
    if (!std::all_of(report.results.begin(), report.results.end(), std::mem_fn(&Result::converged))) {
      state.SkipWithError("a channel did not converge");
    }
  }
}
BENCHMARK_CAPTURE(solve_channels, auto_2, Device::kAuto, 1, 2)->UseRealTime();
BENCHMARK_CAPTURE(solve_channels, cpu_2, Device::kCpu, 1, 2)->UseRealTime();
BENCHMARK_CAPTURE(solve_channels, auto_1000, Device::kAuto, 1, 1000)->UseRealTime();
BENCHMARK_CAPTURE(solve_channels, cpu_1000, Device::kCpu, 1, 1000)->UseRealTime();

[[maybe_unused]] const bool registered = [] {
  on_each_backend("batch", "100000", [](State& state, Backend& backend) {
    solve_channels(state, backend.name() == "cpu" ? Device::kCpu : Device::kCuda, 100'000, 64);
  });
  return true;
}();

}  // namespace
}  // namespace pirp::bench

// One sweep, beside the same work as two matrix-vector products and beside the memory's plain speed.
// The CPU takes 0.5 GB of cells. A GPU takes 8 GB, or a third of its memory if that is less.
#include <hwy/targets.h>

#include "bench/backends.hpp"
#include "host/api/benchmark_speeds.hpp"

namespace pirp::bench {
namespace {

using ::benchmark::State;

constexpr Index kCpuCells = 1 << 26, kGpuCells = 1 << 30, kCellBytes = sizeof(double);

bool on_cpu(const Backend& backend) { return backend.name() == "cpu"; }

/// A dense channel and the numbers behind it. A GPU's is a smaller matrix sent many times over.
struct DenseChannel {
  DenseChannel(Backend& backend, Index width) {
    const Index cells =
        on_cpu(backend) ? kCpuCells : std::min(kGpuCells, backend.free_bytes() / 3 / kCellBytes);
    // A narrow row's weights take more room than its cells.
    const Index rows = cells / std::max<Index>(width, 16);
    matrix = random_channels(1, on_cpu(backend) ? rows : 1 + (1 << 20) / width, width, 1).front();
    std::vector<Index> listed(rows);
    for (Index i = 0; i < rows; ++i) listed[i] = i % matrix.rows;
    channel = backend.upload(matrix, {}, listed);
  }

  Matrix matrix;
  std::unique_ptr<Channel> channel;
};

void count_bytes(State& state, const Channel& channel) {
  state.SetBytesProcessed(state.iterations() * channel.shape().cells * kCellBytes);
  state.counters["rows"] = static_cast<double>(channel.shape().rows);
}

void sweep(State& state, Channel& channel) {
  for ([[maybe_unused]] auto iteration : state)
    state.SetIterationTime(sweep_seconds(channel, 0.3).value_or(0));
  count_bytes(state, channel);
}

/// The back end's own products, one after the other. Their vectors are the host's.
void two_gemvs(State& state, Channel& channel) {
  const Index rows = channel.shape().rows;
  std::vector<double> weights(rows, 1 / static_cast<double>(rows)), scores(rows);
  Mixture mixture;
  for ([[maybe_unused]] auto iteration : state) {
    channel.mix(weights, mixture);
    channel.score(mixture, scores);
  }
  count_bytes(state, channel);
}

/// As on a processor without AVX-512.
void sweep_with_avx2(State& state) {
  hwy::SetSupportedTargetsForTest(HWY_AVX2 | HWY_STATIC_TARGET);
  const std::unique_ptr<Backend> backend = cpu::make_backend(0);
  const Matrix matrix = random_channels(1, 12'000, 4100, 1).front();
  sweep(state, *backend->upload(matrix, {}, {}));
  hwy::SetSupportedTargetsForTest(0);
}
BENCHMARK(sweep_with_avx2)->UseManualTime()->Iterations(1);

/// The CPU reads, and a GPU copies.
void peak(State& state, Backend& backend) {
  double best = 0;
  for ([[maybe_unused]] auto iteration : state) {
    if (on_cpu(backend)) {
      const Matrix matrix = random_channels(1, kCpuCells / 4096, 4096, 1).front();
      for (int trial = 0; trial < 20; ++trial)
        best = std::max(best, read_speed(std::span(matrix.values, kCpuCells), 0));
    } else {
      best = cuda_module().copy_speed();
    }
    state.SetIterationTime(kCpuCells * kCellBytes / best);
  }
  state.SetBytesProcessed(kCpuCells * kCellBytes);
}

void add_model(const char* name, const char* information, Index cpu_points, const char* statistics) {
  const auto run = [=](State& state, Backend& backend) {
    const Index points =
        cpu_points * (on_cpu(backend) ? 1 : std::min<Index>(10, 1 + (backend.free_bytes() >> 31)));
    sweep(state, *GridChannel(on_unit_grid(information, points, statistics)).build(backend));
  };
  on_each_backend("sweep", name, run, true);
}

[[maybe_unused]] const bool registered = [] {
  on_each_backend("peak", "memory", peak, true);
  for (const Index width : {4, 43, 256, 1025, 4096, 16384, 65536}) {
    const std::string name = fmt::format("dense:{}", width);
    on_each_backend(
        "sweep", name,
        [=](State& state, Backend& backend) { sweep(state, *DenseChannel(backend, width).channel); }, true);
    on_each_backend("two_gemvs", name, [=](State& state, Backend& backend) {
      two_gemvs(state, *DenseChannel(backend, width).channel);
    });
  }
  add_model("banded", "I(p; t)", 100'001, "t = 'binomial(10000, p)'");
  add_model("factored", "I(p; t | s)", 10'001, "t = 'binomial(1000, p)'\ns = 'binomial(30, p)'");
  add_model("runs", "I(p; t | s)", 10'001, "s = 'binomial(30, p)'\nt = 'binomial(1000 - 10 * s, p)'");
  return true;
}();

}  // namespace
}  // namespace pirp::bench

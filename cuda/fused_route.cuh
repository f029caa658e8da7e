// A pass over strips that reads each cell from memory once.
//
// A block takes a chunk of rows, a tile at a time. Each thread keeps to the same few columns, whose logs and
// running sums it holds in registers. It copies its own cells asynchronously into a ring in shared memory,
// some tiles ahead, so the memory bus stays busy while the block reduces the products and updates the
// weights.
//
//   narrow rows   few lanes to a row, and so many rows to a warp
//   wider rows    up to the whole block to a row
//   widest rows   several blocks take a slice of the row each, and swap their shares of the product by mail
//
// A block posts its share of the next row before it collects the shares of this one. So the mail has a whole
// row's time to arrive, and a block waits only for one that has fallen a row behind.
#pragma once

#include <cuda_pipeline_primitives.h>

#include <algorithm>

#include "cuda/pass.cuh"

namespace pirp::cuda {

struct Tiling {
  Index rows_per_chunk;
  int chunks, slices, lanes, pairs, stages;
  const int* first_columns;  ///< Of each chunk.
  double* sums;              ///< chunks x width()
  std::uint64_t* mail;       ///< rows x slices

  [[nodiscard]] PIRP_HD int width() const { return 2 * pairs * lanes * slices; }
  [[nodiscard]] Index shared_bytes(int threads) const {
    return static_cast<Index>(sizeof(double2)) * threads * (stages * pairs + 1);
  }

  [[nodiscard]] __device__ Index count(int /*panel*/) const { return chunks; }
  [[nodiscard]] __device__ double at(int column, Index chunk) const {
    const int offset = column - first_columns[chunk];
    return offset >= 0 && offset < width() ? sums[chunk * width() + offset] : 0;
  }
};

/// Each box is written once, and its contents say whether it has been, so no fence is needed.
__device__ inline void post_share(volatile std::uint64_t* box, double share) {
  *box = __double_as_longlong(share == share ? share : kInfinity);
}

/// A warp adds up the slices' shares of a row's product.
__device__ inline double collect_shares(const volatile std::uint64_t* boxes, int slices) {
  constexpr std::uint64_t kEmpty = ~0ULL;
  __syncwarp();
  double sum = 0;
#pragma unroll 1
  for (int from = thread_index(); from < slices; from += kWarp) {
    std::uint64_t letter = boxes[from];
    for (; letter == kEmpty; letter = boxes[from]) __nanosleep(20);
    sum += __longlong_as_double(static_cast<long long>(letter));
  }
  return sum_over_lanes(sum, kWarp);
}

/// One thread's part in a fused pass. Where rows are `kSliced` among blocks, a tile is one row.
template <int kPairs, bool kSliced>
class FusedThread {
 public:
  __device__ FusedThread(const Pass& pass, const Tiling& tiling)
      : pass_(pass),
        tiling_(tiling),
        chunk_(static_cast<int>(blockIdx.x) / tiling.slices),
        slice_(static_cast<int>(blockIdx.x) % tiling.slices),
        first_row_(chunk_ * tiling.rows_per_chunk),
        rows_(static_cast<int>(smaller(tiling.rows_per_chunk, pass.rows.count - first_row_))),
        tile_rows_(kSliced ? 1 : block_threads() / tiling.lanes),
        my_row_(kSliced ? 0 : thread_index() / tiling.lanes),
        first_column_(tiling.first_columns[chunk_] +
                      2 * (slice_ * tiling.pairs * tiling.lanes + thread_index() % tiling.lanes)) {}

  __device__ void run() {
    for_each_pair([&](int k) {
      logs_[k] = {log_at(column(k)), log_at(column(k) + 1)};
      sums_[k] = {0, 0};
    });
#pragma unroll 1
    for (int stage = 0; stage < tiling_.stages; ++stage) request(strip(stage * tile_rows_), stage);
    Pass::Known known = fetch(0);
    if (kSliced) {
      __pipeline_wait_prior(tiling_.stages - 1);
      post(0, multiply(0));
      __syncthreads();
    }
    // With one row to a tile only one thread keeps totals, and shared memory spares the others' registers.
    SweepTotals own;
    SweepTotals& totals = kSliced ? *reinterpret_cast<SweepTotals*>(weights() + 1) : own;
    if (kSliced && thread_index() == 0) totals = {};
    for (int tile = 0, stage = 0; tile < rows_; tile += tile_rows_) {
      const Run coming = strip(tile + tiling_.stages * tile_rows_);
      __pipeline_wait_prior(tiling_.stages - (kSliced ? 2 : 1));
      double dot = multiply(kSliced ? after(stage) : stage);
      if (kSliced) {
        post(tile + 1, dot);
        dot = collect(tile);
      }
      if (thread_index() < tile_rows_) {
        const int row = tile + thread_index();
        weights()[thread_index()] =
            row < rows_ ? pass_.visit(first_row_ + row, known, dot, slice_ == 0, totals) : 0;
      }
      known = fetch(tile + tile_rows_);
      __syncthreads();
      if (pass_.job != Pass::kScore) accumulate(weights()[my_row_], stage);
      request(coming, stage);
      stage = after(stage);
    }
    __pipeline_wait_prior(0);
    if (!kSliced) totals = sum_totals(BlockTeam{parts()}, totals);
    if (thread_index() == 0 && slice_ == 0) pass_.totals[chunk_] = totals;
    if (pass_.job != Pass::kScore) write_sums();
  }

 private:
  /// With few pairs there are registers enough to hold the row too. With more, it is read from the ring
  /// twice.
  static constexpr bool kHoldsRow = kPairs <= 4 && !kSliced;

  template <class Visit>
  __device__ void for_each_pair(Visit&& visit) const {
#pragma unroll
    for (int k = 0; k < kPairs; ++k) {
      if (k < tiling_.pairs) visit(k);
    }
  }

  [[nodiscard]] __device__ int after(int stage) const { return stage + 1 == tiling_.stages ? 0 : stage + 1; }
  [[nodiscard]] __device__ double* parts() const { return static_cast<double*>(dynamic_shared()); }
  [[nodiscard]] __device__ double* weights() const { return parts() + block_threads(); }
  [[nodiscard]] __device__ double2& ring(int stage, int k, int thread = thread_index()) const {
    return static_cast<double2*>(
        dynamic_shared())[(1 + stage * tiling_.pairs + k) * block_threads() + thread];
  }
  [[nodiscard]] __device__ int column(int k) const { return first_column_ + 2 * k * tiling_.lanes; }
  [[nodiscard]] __device__ double log_at(int column) const {
    return pass_.job != Pass::kMix && column < pass_.rows.columns ? pass_.logs[column] : 0;
  }

  /// This thread's row in the tile that starts at row `tile` of the chunk. Past the end it is empty.
  [[nodiscard]] __device__ Run strip(int tile) const {
    return tile + my_row_ < rows_ ? pass_.rows.runs[first_row_ + tile + my_row_] : Run{};
  }
  /// Thread t updates the tile's row t.
  [[nodiscard]] __device__ Pass::Known fetch(int tile) const {
    const bool updates = thread_index() < smaller(tile_rows_, rows_ - tile);
    return updates ? pass_.fetch(first_row_ + tile + thread_index()) : Pass::Known{};
  }

  __device__ void request(const Run& strip, int stage) const {
    for_each_pair([&](int k) {
      const int offset = column(k) - strip.column;
      if (offset >= 0 && offset < strip.length) {
        __pipeline_memcpy_async(&ring(stage, k), strip.values + offset, sizeof(double2));
      } else {
        ring(stage, k) = {0, 0};
      }
    });
    __pipeline_commit();
  }

  /// Returns, to thread t, the product of the logs with this block's part of the stage's row t.
  __device__ double multiply(int stage) {
    double2 share{0, 0};
    for_each_pair([&](int k) {
      const double2 cells = ring(stage, k);
      if (kHoldsRow) cells_[k] = cells;
      share.x += cells.x * logs_[k].x;
      share.y += cells.y * logs_[k].y;
    });
    return sum_tile(share.x + share.y, tiling_.lanes, parts());
  }

  [[nodiscard]] __device__ std::uint64_t* boxes(int row) const {
    return tiling_.mail + (first_row_ + row) * tiling_.slices;
  }
  __device__ void post(int row, double share) const {
    if (thread_index() == 0 && row < rows_ && pass_.job != Pass::kMix) post_share(boxes(row) + slice_, share);
  }
  /// Returns, to the first warp, the row's whole product.
  [[nodiscard]] __device__ double collect(int row) const {
    return thread_index() < kWarp && pass_.job != Pass::kMix ? collect_shares(boxes(row), tiling_.slices) : 0;
  }

  __device__ void accumulate(double weight, int stage) {
    for_each_pair([&](int k) {
      const double2 cells = kHoldsRow ? cells_[k] : ring(stage, k);
      sums_[k].x += weight * cells.x;
      sums_[k].y += weight * cells.y;
    });
  }

  /// Adds up the threads that kept to the same columns.
  __device__ void write_sums() const {
    for_each_pair([&](int k) { ring(0, k) = sums_[k]; });
    __syncthreads();
    const int lanes = tiling_.lanes, count = tiling_.pairs * lanes;
    double2* into = reinterpret_cast<double2*>(tiling_.sums) + block_index() * count;
    for (int pair = thread_index(); pair < count; pair += block_threads()) {
      double2 sum{0, 0};
      for (int thread = pair % lanes; thread < block_threads(); thread += lanes) {
        sum.x += ring(0, pair / lanes, thread).x;
        sum.y += ring(0, pair / lanes, thread).y;
      }
      into[pair] = sum;
    }
  }

  const Pass& pass_;
  const Tiling& tiling_;
  int chunk_, slice_;
  Index first_row_;
  int rows_, tile_rows_, my_row_, first_column_;
  double2 logs_[kPairs], sums_[kPairs], cells_[kPairs];
};

template <int kPairs, bool kSliced>
__global__ void __launch_bounds__(SweepSettings::kMostThreads, 1) fused_pass(Pass pass, Tiling tiling) {
  if (!pass.over()) FusedThread<kPairs, kSliced>(pass, tiling).run();
}

class FusedRoute final : public Route {
 public:
  /// Null if the rows are not strips, are wider than the whole GPU holds, or lie too far apart to gain by it.
  static std::unique_ptr<Route> plan(Context& context, const Rows& rows) {
    constexpr Index kMostWaste = 8;
    const auto fine_chunks = static_cast<int>(rows.windows.size());
    // Wide rows take several blocks, so chunks are merged until all blocks are resident.
    for (int merged = 1; rows.strips() && merged <= fine_chunks; ++merged) {
      std::vector<int> first_columns;
      int width = 0;
      for (int from = 0; from < fine_chunks; from += merged) {
        Window hull = rows.windows[from];
        for (int k = from; k < smaller(from + merged, fine_chunks); ++k) {
          hull = {smaller(hull.first, rows.windows[k].first), larger(hull.end, rows.windows[k].end)};
        }
        first_columns.push_back(hull.first);
        width = larger(width, hull.end - hull.first);
      }
      if (rows.shape.rows * (width - kWarp) > kMostWaste * rows.shape.cells) break;
      Tiling tiling = tile(context, width);
      tiling.rows_per_chunk = merged * rows.rows_per_chunk;
      tiling.chunks = static_cast<int>(first_columns.size());
      if (tiling.stages < 2 || tiling.rows_per_chunk > INT32_MAX / 2) break;
      if (tiling.slices == 1 || Index{tiling.chunks} * tiling.slices <= resident_blocks(context, tiling)) {
        return std::make_unique<FusedRoute>(context, rows, tiling, first_columns);
      }
    }
    return nullptr;
  }

  FusedRoute(Context& context, const Rows& rows, const Tiling& tiling, std::span<const int> first_columns)
      : context_(context),
        tiling_(tiling),
        first_columns_(context, first_columns),
        sums_(context, Index{tiling.chunks} * tiling.width()),
        mail_(context, tiling.slices > 1 ? rows.shape.rows * tiling.slices : 0) {
    context.allow_shared(reinterpret_cast<const void*>(kernel(tiling)));
    tiling_.first_columns = first_columns_.data();
    tiling_.sums = sums_.data();
    tiling_.mail = mail_.data();
  }

  [[nodiscard]] Index total_count() const override { return tiling_.chunks; }

  void run(const Pass& pass) override {
    const int threads = context_.sweep().threads;
    mail_.fill_bytes(0xff);
    launch(context_,
           {tiling_.chunks * tiling_.slices, threads, tiling_.shared_bytes(threads), tiling_.slices > 1},
           kernel(tiling_), pass, tiling_);
  }

  void collect(const Pass& pass, double* masses, double* logs) override {
    launch_collect(context_, pass, tiling_, tiling_.chunks, masses, logs);
  }

 private:
  using Kernel = void (*)(Pass, Tiling);
  static Kernel kernel(const Tiling& tiling) {
    if (tiling.slices > 1) return fused_pass<SweepSettings::kMostPairs, true>;
    return tiling.pairs <= 4 ? fused_pass<4, false> : fused_pass<SweepSettings::kMostPairs, false>;
  }

  /// Shares a row of `width` columns among threads, and gives the ring what shared memory there is.
  static Tiling tile(const Context& context, int width) {
    const SweepSettings& settings = context.sweep();
    const Index pairs = divide_up(width, 2);
    Tiling tiling{};
    // Two lanes read a whole memory transaction.
    tiling.lanes = power_of_two(divide_up(pairs, settings.pairs), pairs > 1 ? 2 : 1, settings.threads);
    tiling.slices = static_cast<int>(divide_up(pairs, tiling.lanes * settings.pairs));
    tiling.pairs = static_cast<int>(divide_up(pairs, Index{tiling.lanes} * tiling.slices));

    const cudaDeviceProp& device = context.device();
    const auto share = static_cast<Index>(device.sharedMemPerMultiprocessor / settings.blocks) -
                       static_cast<Index>(device.reservedSharedMemPerBlock);
    tiling.stages = settings.stages;
    while (tiling.stages > 2 && tiling.shared_bytes(settings.threads) > share) --tiling.stages;
    if (tiling.shared_bytes(settings.threads) > static_cast<Index>(device.sharedMemPerBlockOptin))
      tiling.stages = 0;
    return tiling;
  }

  static int resident_blocks(const Context& context, const Tiling& tiling) {
    if (context.device().cooperativeLaunch == 0) return 0;
    const int threads = context.sweep().threads;
    const auto* function = reinterpret_cast<const void*>(kernel(tiling));
    context.allow_shared(function);
    int blocks = 0;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, threads,
                                                        tiling.shared_bytes(threads)));
    return blocks * context.device().multiProcessorCount;
  }

  Context& context_;
  Tiling tiling_;
  Buffer<int> first_columns_;
  Buffer<double> sums_;
  Buffer<std::uint64_t> mail_;
};

}  // namespace pirp::cuda

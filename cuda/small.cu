#include <algorithm>

#include "common/whole.hpp"
#include "cuda/launch.cuh"
#include "cuda/small.hpp"

namespace pirp::cuda {
namespace {

constexpr int kMostThreads = 128;

struct SmallChannel {
  Index first_cell, first_weight;
  int rows, columns;

  /// Odd strides keep neighbouring rows in different banks of shared memory.
  [[nodiscard]] PIRP_HD int square_stride() const { return rows | 1; }
  [[nodiscard]] PIRP_HD int cell_stride() const { return columns | 1; }
  /// The shared memory that it must have, and what it takes with its cells there too.
  [[nodiscard]] PIRP_HD int least_doubles() const {
    return kMostThreads / kWarp + newton_doubles(rows, 0) + rows * (3 + square_stride()) + 2 * columns;
  }
  [[nodiscard]] PIRP_HD int all_doubles() const { return least_doubles() + rows * cell_stride(); }
};

/// One block's channel, as Newton's `Rows`. K lies above the diagonal of a square, and its factor below.
class BlockRows {
 public:
  __device__ BlockRows(const SmallChannel& channel, double* shared)
      : team_{shared},
        n_(channel.rows),
        columns_(channel.columns),
        weights_(shared + kMostThreads / kWarp),
        entropies_(weights_ + n_),
        diagonal_(entropies_ + n_),
        logs_(diagonal_ + n_),
        inverses_(logs_ + columns_),
        workspace_(inverses_ + columns_),
        square_{workspace_ + newton_doubles(n_, 0), n_, channel.square_stride()} {}

  /// Rescales the rows of `given`: in place, or into shared memory if `stride` is not 0. Then solves.
  __device__ SmallSolution solve_channel(double* given, int stride, double tolerance, double* weights) {
    cells_ = stride > 0 ? square_.row(n_) : given;
    stride_ = stride > 0 ? stride : columns_;
    team_.each(n_ * columns_, [&](int k) { row(k / columns_)[k % columns_] = given[k]; });
    const double worst_sum = team_.max(n_, [&](int i) { return rescale(i); });
    if (!(worst_sum < kInfinity)) return {0, 0, kInfinity};
    const StopRule rule = StopRule::of(tolerance, team_.max(n_, [&](int i) { return fabs(entropies_[i]); }));
    const WholeOutcome found = solve_whole(team_, *this, n_, rule, weights_, workspace_);
    team_.each(n_, [&](int i) { weights[i] = weights_[i]; });
    return {found.lower, found.upper, worst_sum, found.sweeps, found.newton_steps, found.converged};
  }

  __device__ void score(const double* weights, double* scores) {
    team_.each(columns_, [&](int y) {
      const double sum = SerialTeam{}.sum(n_, [&](int i) { return weights[i] * row(i)[y]; });
      const double mass = floored(sum, y, columns_);
      logs_[y] = log(mass);
      inverses_[y] = 1 / mass;
    });
    team_.each(n_, [&](int i) {
      scores[i] = entropies_[i] - SerialTeam{}.sum(columns_, [&](int y) { return row(i)[y] * logs_[y]; });
    });
  }

  /// A thread takes row i against four rows up to it, so that each cell of row i is loaded once for all four.
  __device__ void curve(double* diagonal) {
    constexpr int kAtOnce = 4;
    team_.each(n_ * static_cast<int>(divide_up(n_, kAtOnce)), [&](int task) {
      const int i = task % n_, first = task / n_ * kAtOnce;
      if (first > i) return;
      double sums[kAtOnce] = {};
      for (int y = 0; y < columns_; ++y) {
        const double share = row(i)[y] * inverses_[y];
#pragma unroll
        for (int k = 0; k < kAtOnce; ++k) sums[k] += share * row(smaller(first + k, i))[y];
      }
#pragma unroll
      for (int k = 0; k < kAtOnce; ++k) {
        if (first + k < i) square_.row(first + k)[i] = sums[k];
        if (first + k == i) diagonal[i] = diagonal_[i] = sums[k];
      }
    });
  }

  __device__ bool factor(const double* shift) {
    team_.each(n_, [&](int i) {
      for (int j = 0; j < i; ++j) square_.row(i)[j] = square_.row(j)[i];
      square_.row(i)[i] = diagonal_[i] + shift[i];
    });
    return pirp::factor(team_, square_);
  }

  __device__ void solve(double* sides, int count) {
    for (int k = 0; k < count; ++k) substitute(team_, square_, sides + k * n_);
  }

 private:
  [[nodiscard]] __device__ double* row(int i) const { return cells_ + i * stride_; }

  /// Returns how far the row's sum was from 1, or infinity if the row is invalid.
  __device__ double rescale(int i) {
    double* cells = row(i);
    const double sum = SerialTeam{}.sum(columns_, [&](int y) { return cells[y] >= 0 ? cells[y] : NAN; });
    if (!(sum > 0 && sum < kInfinity)) return kInfinity;
    entropies_[i] = SerialTeam{}.sum(columns_, [&](int y) {
      const double cell = cells[y] /= sum;
      return cell > 0 ? cell * log(cell) : 0;
    });
    return fabs(sum - 1);
  }

  BlockTeam team_;
  int n_, columns_, stride_ = 0;
  double *weights_, *entropies_, *diagonal_, *logs_, *inverses_, *workspace_;
  Band square_;
  double* cells_ = nullptr;
};

__global__ void __launch_bounds__(kMostThreads, 3)
    whole_solve(const SmallChannel* channels, double* cells, int shared_doubles, double tolerance,
                SmallSolution* solutions, double* weights) {
  const SmallChannel channel = channels[block_index()];
  const int stride = channel.all_doubles() <= shared_doubles ? channel.cell_stride() : 0;
  BlockRows rows(channel, static_cast<double*>(dynamic_shared()));
  const SmallSolution found =
      rows.solve_channel(cells + channel.first_cell, stride, tolerance, weights + channel.first_weight);
  if (thread_index() == 0) solutions[block_index()] = found;
}

/// Solves the first channels, as many as have `most_cells` between them. Returns their count and their rows.
std::pair<Index, Index> solve_some(Context& context, std::span<const MatrixView> matrices, Index most_cells,
                                   double tolerance, std::span<SmallSolution> solutions,
                                   std::span<double> weights) {
  // Cells go to shared memory where that still leaves room for two blocks on a multiprocessor.
  const auto roomy = static_cast<int>(
      (context.device().sharedMemPerMultiprocessor / 2 - context.device().reservedSharedMemPerBlock) /
      sizeof(double));
  std::vector<SmallChannel> channels;
  Index cell_count = 0, row_count = 0;
  int shared_doubles = 0, threads = kWarp;
  for (const MatrixView& matrix : matrices) {
    const Index cells = matrix.rows * matrix.columns;
    if (!channels.empty() && cell_count + cells > most_cells) break;
    const SmallChannel channel{cell_count, row_count, static_cast<int>(matrix.rows),
                               static_cast<int>(matrix.columns)};
    channels.push_back(channel);
    cell_count += cells;
    row_count += matrix.rows;
    shared_doubles = std::max(
        shared_doubles, channel.all_doubles() <= roomy ? channel.all_doubles() : channel.least_doubles());
    if (matrix.rows > kWarp || matrix.columns > 2 * kWarp) threads = kMostThreads;
  }

  const Buffer<SmallChannel> device_channels(context, channels);
  Buffer<SmallSolution> device_solutions(context, device_channels.size());
  const Buffer<double> cells(context, cell_count);
  Buffer<double> device_weights(context, row_count);
  // An invalid channel writes no weights, and no channel writes the padding of its solution.
  device_weights.fill_bytes(0);
  device_solutions.fill_bytes(0);
  context.upload_gathered(cells.data(), cell_count, [&](Index first, std::span<double> into) {
    const auto begun = [&](const SmallChannel& channel) { return channel.first_cell <= first; };
    Index k = std::partition_point(channels.begin(), channels.end(), begun) - channels.begin() - 1;
    for (Index from = first - channels[k].first_cell; !into.empty(); ++k, from = 0) {
      const Index count =
          std::min(matrices[k].rows * matrices[k].columns - from, static_cast<Index>(into.size()));
      std::copy_n(matrices[k].values + from, count, into.begin());
      into = into.subspan(count);
    }
  });
  context.allow_shared(reinterpret_cast<const void*>(whole_solve));
  launch(context, {device_channels.size(), threads, shared_doubles * static_cast<Index>(sizeof(double))},
         whole_solve, device_channels.data(), cells.data(), shared_doubles, tolerance,
         device_solutions.data(), device_weights.data());
  device_solutions.download(solutions.first(channels.size()));
  device_weights.download(weights.first(row_count));
  return {device_channels.size(), row_count};
}

}  // namespace

void solve_small_channels(Context& context, std::span<const MatrixView> channels, double tolerance,
                          std::span<SmallSolution> solutions, std::span<double> weights) {
  const Index most_cells = context.free_bytes() / 4 / static_cast<Index>(sizeof(double));
  while (!channels.empty()) {
    const auto [count, rows] = solve_some(context, channels, most_cells, tolerance, solutions, weights);
    channels = channels.subspan(count);
    solutions = solutions.subspan(count);
    weights = weights.subspan(rows);
  }
}

}  // namespace pirp::cuda

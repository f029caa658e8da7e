#include <algorithm>
#include <deque>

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
    const double entropy = team_.max(n_, [&](int i) { return fabs(entropies_[i]); });
    const StopRule rule = StopRule::of(tolerance, entropy);
    const WholeOutcome found = solve_whole(team_, *this, n_, rule, weights_, workspace_);
    team_.each(n_, [&](int i) { weights[i] = weights_[i]; });
    return {found.lower, found.upper, worst_sum, entropy, found.sweeps, found.newton_steps, found.converged};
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
  __device__ void form_hessian(double* diagonal) {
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

/// What a whole solve costs the card: its flop, with an allowance for a block that mostly waits at barriers.
double solve_flop(const MatrixView& matrix) {
  constexpr double kSteps = 16, kShareBusy = 0.25;
  const auto rows = static_cast<double>(matrix.rows), columns = static_cast<double>(matrix.columns);
  const double step =
      rows * rows * (columns + rows / 3) + 8 * rows * columns + kFunctionFlop * (rows + columns);
  return kSteps * step / kShareBusy;
}

/// The first channels of a list, as many as one launch takes, from their upload to their results.
class Piece {
 public:
  /// Queues all the work, and waits for none of it.
  Piece(Context& context, std::span<const MatrixView> matrices, Index most_cells, double tolerance)
      : context_(context) {
    take(matrices, most_cells);
    const Buffer<SmallChannel> channels(context, channels_);
    const Buffer<double> cells(context, cell_count_);
    solutions_ = Buffer<SmallSolution>(context, count());
    weights_ = Buffer<double>(context, row_count_);
    // An invalid channel writes no weights, and no channel writes the padding of its solution.
    weights_.fill_bytes(0);
    solutions_.fill_bytes(0);
    context.upload_gathered(cells.data(), cell_count_,
                            [&](Index first, std::span<double> into) { gather(matrices, first, into); });
    context.allow_shared(reinterpret_cast<const void*>(whole_solve));
    launch(context, {count(), threads_, shared_doubles_ * static_cast<Index>(sizeof(double))}, whole_solve,
           channels.data(), cells.data(), shared_doubles_, tolerance, solutions_.data(), weights_.data());
  }

  [[nodiscard]] Index count() const { return std::ssize(channels_); }
  [[nodiscard]] Index rows() const { return row_count_; }

  void download(std::span<SmallSolution> solutions, std::span<double> weights) const {
    context_.download({solutions_.part(solutions.first(count())), weights_.part(weights.first(rows()))});
  }

 private:
  void take(std::span<const MatrixView> matrices, Index most_cells) {
    const cudaDeviceProp& device = context_.device();
    // Cells go to shared memory where that still leaves room for two blocks on a multiprocessor.
    const auto roomy = static_cast<int>(
        (device.sharedMemPerMultiprocessor / 2 - device.reservedSharedMemPerBlock) / sizeof(double));
    double flop = 0;
    for (const MatrixView& matrix : matrices) {
      const Index cells = matrix.rows * matrix.columns;
      flop += solve_flop(matrix);
      if (!channels_.empty() && (cell_count_ + cells > most_cells || flop > context_.flop_per_launch()))
        break;
      const SmallChannel channel{cell_count_, row_count_, static_cast<int>(matrix.rows),
                                 static_cast<int>(matrix.columns)};
      channels_.push_back(channel);
      cell_count_ += cells;
      row_count_ += matrix.rows;
      shared_doubles_ = std::max(
          shared_doubles_, channel.all_doubles() <= roomy ? channel.all_doubles() : channel.least_doubles());
      if (matrix.rows > kWarp || matrix.columns > 2 * kWarp) threads_ = kMostThreads;
    }
  }

  void gather(std::span<const MatrixView> matrices, Index first, std::span<double> into) const {
    const auto begun = [&](const SmallChannel& channel) { return channel.first_cell <= first; };
    Index k = std::partition_point(channels_.begin(), channels_.end(), begun) - channels_.begin() - 1;
    for (Index from = first - channels_[k].first_cell; !into.empty(); ++k, from = 0) {
      const Index count = std::min(matrices[k].rows * matrices[k].columns - from, std::ssize(into));
      std::copy_n(matrices[k].values + from, count, into.begin());
      into = into.subspan(count);
    }
  }

  Context& context_;
  std::vector<SmallChannel> channels_;
  Index cell_count_ = 0, row_count_ = 0;
  int shared_doubles_ = 0, threads_ = kWarp;
  Buffer<SmallSolution> solutions_;
  Buffer<double> weights_;
};

}  // namespace

void solve_small_channels(const std::array<Context*, 2>& contexts, std::span<const MatrixView> channels,
                          double tolerance, std::span<SmallSolution> solutions, std::span<double> weights,
                          const std::function<bool(Index)>& go_on) {
  // A few milliseconds on the bus. With larger pieces a fast card would idle through the first upload.
  constexpr Index kMostBytes = 64 << 20;
  const Index most_cells =
      std::min(kMostBytes, contexts[0]->free_bytes() / 4) / static_cast<Index>(sizeof(double));
  std::deque<Piece> under_way;
  Index done = 0, rows_done = 0;
  for (std::size_t turn = 0; !channels.empty() || !under_way.empty(); ++turn) {
    if (!channels.empty()) {
      under_way.emplace_back(*contexts[turn % 2], channels, most_cells, tolerance);
      channels = channels.subspan(under_way.back().count());
      if (turn == 0) continue;
    }
    const Piece& oldest = under_way.front();
    oldest.download(solutions.subspan(done), weights.subspan(rows_done));
    done += oldest.count();
    rows_done += oldest.rows();
    under_way.pop_front();
    if (!channels.empty() && !go_on(done)) channels = {};
  }
}

}  // namespace pirp::cuda

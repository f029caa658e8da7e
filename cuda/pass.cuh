// What a pass over the rows does with each of them, whichever kernel makes the pass.
#pragma once

#include "cuda/launch.cuh"
#include "cuda/sweeper.hpp"

namespace pirp::cuda {

/// An ascent's state between sweeps. It stays on the GPU, and each kernel returns at once if it has finished.
struct Climb {
  Ascent ascent;
  double next_total;
};

struct Pass {
  enum Job {
    kMix,     ///< Reads weights from `per_row`.
    kScore,   ///< Writes scores, less any prices, to `per_row`.
    kAscend,  ///< Scores, updates and mixes.
  };
  /// What is known of a row before its cells arrive.
  struct Known {
    RowAscent state;
    double value;  ///< The row's weight for kMix, and otherwise its entropy less its price.
  };

  Job job;
  RowsView rows;
  const double* entropies;
  const double* logs;  ///< Of the mixture.
  double* per_row;
  SweepTotals* totals;  ///< One for each block, or each group of blocks that shares its rows.
  const double* prices = nullptr;
  const Climb* climb = nullptr;
  /// Two for each row. A sweep reads one and writes the other, since several blocks may share a row.
  RowAscent* states = nullptr;

  [[nodiscard]] __device__ bool over() const { return job == kAscend && climb->ascent.finished(); }
  [[nodiscard]] __device__ RowAscent& state(Index row, Index sweeps_ahead) const {
    return states[((climb->ascent.sweeps + sweeps_ahead) & 1) * rows.count + row];
  }

  [[nodiscard]] __device__ Known fetch(Index row) const {
    if (job == kAscend) return {state(row, 0), entropies[row]};
    if (job == kMix) return {{}, per_row[row]};
    return {{}, entropies[row] - (prices == nullptr ? 0 : prices[row])};
  }

  /// Takes the row's product with the logs, and returns its weight. One block of those sharing it `records`.
  __device__ double visit(Index row, Known known, double dot, bool records, SweepTotals& sums) const {
    if (job == kMix) return known.value;
    const double score = known.value - dot;
    if (job == kScore) {
      if (records) per_row[row] = score;
      sums.upper = larger(sums.upper, score);
      return 0;
    }
    const double weight = climb->ascent.update(known.state, score, sums);
    if (records) state(row, 1) = known.state;
    return weight;
  }
};

__device__ inline SweepTotals sum_totals(const BlockTeam& team, const SweepTotals& mine) {
  return {team.sum(mine.lower), team.max(mine.upper), team.sum(mine.next_total)};
}

/// A block takes a tile of rows at a time, with `lanes` threads to each. This adds up their shares of each
/// row's product. `parts` has room for one per thread; a barrier must pass before the next call.
/// Thread t gets the sum for the tile's row t.
__device__ inline double sum_tile(double share, int lanes, double* parts) {
  const int within_warp = smaller(lanes, kWarp), warps = lanes / within_warp;
  share = sum_over_lanes(share, within_warp);
  if ((thread_index() & (within_warp - 1)) == 0) parts[thread_index() / within_warp] = share;
  __syncthreads();
  double sum = 0;
  if (thread_index() * lanes < block_threads()) {
#pragma unroll 1
    for (int warp = 0; warp < warps; ++warp) sum += parts[thread_index() * warps + warp];
  }
  return sum;
}

/// Adds up the partial mixtures, always in the same order, and takes logarithms. A block takes kWarp columns:
/// partials.count(panel) of them are there, and partials.at(column, k) is one.
template <class Partials>
__global__ void __launch_bounds__(kMostTeamThreads)
    collect_mixture(Pass pass, Partials partials, double* masses, double* logs) {
  __shared__ double sums[kMostTeamThreads];
  if (pass.over()) return;
  const int panel = static_cast<int>(block_index()), column = panel * kWarp + thread_index() % kWarp;
  const Index count = partials.count(panel);
  double sum = 0;
#pragma unroll 4
  for (Index k = thread_index() / kWarp; k < count; k += block_threads() / kWarp)
    sum += partials.at(column, k);
  sums[thread_index()] = sum;
  __syncthreads();
  if (thread_index() >= kWarp || column >= pass.rows.columns) return;
  for (int other = thread_index() + kWarp; other < block_threads(); other += kWarp) sum += sums[other];
  if (pass.job == Pass::kAscend) sum /= pass.climb->next_total;
  const double mass = floored(sum, column, pass.rows.outputs);
  masses[column] = mass;
  logs[column] = column_sign(column, pass.rows.outputs) * log(mass);
}

/// A way to make passes over some rows.
class Route {
 public:
  virtual ~Route() = default;
  /// How many SweepTotals a pass writes.
  [[nodiscard]] virtual Index total_count() const = 0;
  /// Visits every row, and leaves partial mixtures unless the job is kScore.
  virtual void run(const Pass& pass) = 0;
  virtual void collect(const Pass& pass, double* masses, double* logs) = 0;
};

/// `per_panel` is about how many partials each column has.
template <class Partials>
void launch_collect(Context& context, const Pass& pass, const Partials& partials, Index per_panel,
                    double* masses, double* logs) {
  const Grid grid{divide_up(pass.rows.columns, kWarp), team_threads(per_panel * kWarp)};
  launch(context, grid, collect_mixture<Partials>, pass, partials, masses, logs);
}

}  // namespace pirp::cuda

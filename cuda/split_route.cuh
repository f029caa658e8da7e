// A pass over any runs, in two halves: products along the rows, and then sums down the columns.
//
// For the second half the runs are cut into pieces, one for each panel of kWarp columns that they touch, and
// the pieces are sorted by panel. A warp takes a batch of pieces, a lane to each column, so no two threads
// ever add to the same number. Factored rows, whose values sit in cache, lose nothing by being read twice.
#pragma once

#include "cuda/offsets.cuh"
#include "cuda/pass.cuh"

namespace pirp::cuda {

/// Visits each row. While ascending, it leaves the next weights in `per_row`.
static __global__ void __launch_bounds__(kMostTeamThreads) row_pass(Pass pass, Spread spread) {
  __shared__ double parts[kMostTeamThreads];
  if (pass.over()) return;
  const int tile_rows = block_threads() / spread.threads;
  SweepTotals totals;
  for (Index tile = block_index() * tile_rows; tile < pass.rows.count; tile += grid_blocks() * tile_rows) {
    const Index multiplied = tile + thread_index() / spread.threads, updated = tile + thread_index();
    double share = 0;
    if (multiplied < pass.rows.count) {
      spread.for_each_cell(pass.rows[multiplied], thread_index() % spread.threads,
                           [&](int column, double cell) { share += cell * pass.logs[column]; });
    }
    const double dot = sum_tile(share, spread.threads, parts);
    __syncthreads();
    if (thread_index() >= tile_rows || updated >= pass.rows.count) continue;
    const double weight = pass.visit(updated, pass.fetch(updated), dot, true, totals);
    if (pass.job == Pass::kAscend) pass.per_row[updated] = weight;
  }
  totals = sum_totals(BlockTeam{parts}, totals);
  if (thread_index() == 0) pass.totals[block_index()] = totals;
}

struct Pieces {
  static constexpr int kBatch = 4 * kWarp;

  Index size;
  std::uint32_t *panels, *runs;  ///< Of each piece.
  std::uint32_t* rows;           ///< Of each run.
  Index* panel_starts;
  /// kWarp for each pair of a batch and a panel that meet. Both only rise, so their sum numbers the pairs.
  double* sums;

  [[nodiscard]] __device__ Index count(int panel) const {
    const Index first = panel_starts[panel], end = panel_starts[panel + 1];
    return first == end ? 0 : (end - 1) / kBatch - first / kBatch + 1;
  }
  [[nodiscard]] __device__ double at(int column, Index k) const {
    return sums[(panel_starts[column / kWarp] / kBatch + k) * kWarp + column];
  }
};

/// A block is one warp, and takes one batch.
static __global__ void __launch_bounds__(kWarp) column_pass(Pass pass, Pieces pieces) {
  constexpr int kAtOnce = 8;  // Loads in flight.
  __shared__ Run runs[Pieces::kBatch];
  __shared__ int columns[Pieces::kBatch];
  if (pass.over()) return;
  const Index first = block_index() * Pieces::kBatch;
  for (int k = thread_index(); k < Pieces::kBatch; k += kWarp) {
    const Index piece = smaller(first + k, pieces.size - 1);
    Run run = pass.rows.runs[pieces.runs[piece]];
    run.scale *= pass.per_row[pieces.rows[pieces.runs[piece]]];
    if (piece < first + k || run.scale == 0) run.length = 0;
    runs[k] = run;
    columns[k] = static_cast<int>(pieces.panels[piece]) * kWarp;
  }
  __syncthreads();

  double* sums = pieces.sums + block_index() * kWarp + thread_index();
  double sum = 0;
  for (int from = 0; from < Pieces::kBatch; from += kAtOnce) {
    double cells[kAtOnce];
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i) {
      const Run& run = runs[from + i];
      const int offset = columns[from + i] + thread_index() - run.column;
      cells[i] = offset >= 0 && offset < run.length ? run.values[offset] : 0;
    }
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i) {
      const int k = from + i;
      sum += runs[k].scale * cells[i];
      if (k + 1 < Pieces::kBatch && columns[k + 1] == columns[k]) continue;
      sums[columns[k]] = sum;
      sum = 0;
    }
  }
}

/// Owns the arrays behind Pieces.
struct PieceIndex {
  Buffer<std::uint32_t> panels, runs, rows;
  Buffer<Index> panel_starts;
  Buffer<double> sums;

  [[nodiscard]] Pieces view() const {
    return {panels.size(), panels.data(), runs.data(), rows.data(), panel_starts.data(), sums.data()};
  }
};

inline PieceIndex index_pieces(Context& context, const Rows& rows) {
  const RowsView view = rows.view();
  const Index run_count = rows.runs.size(), panel_count = divide_up(view.columns, kWarp);
  if (run_count > UINT32_MAX) throw CardFull();
  const Buffer<Index> run_offsets = offsets_of(context, run_count, [=] __device__(Index k) {
    return divide_up(view.runs[k].end(), kWarp) - view.runs[k].column / kWarp;
  });
  const Index* offsets = run_offsets.data();
  const Index size = run_offsets.download_last();
  PieceIndex index{{context, size},
                   {context, size},
                   {context, run_count},
                   {context, panel_count + 1},
                   {context, (divide_up(size, Pieces::kBatch) + panel_count) * kWarp}};

  const Pieces pieces = index.view();
  for_each(context, run_count, [=] __device__(Index k) {
    for (Index piece = offsets[k]; piece < offsets[k + 1]; ++piece) {
      pieces.panels[piece] = static_cast<std::uint32_t>(view.runs[k].column / kWarp + piece - offsets[k]);
      pieces.runs[piece] = static_cast<std::uint32_t>(k);
    }
    const Index row = count_leading(view.count, [&](Index i) { return view[i].last <= view.runs + k; });
    pieces.rows[k] = static_cast<std::uint32_t>(row);
  });
  sort_by_key(context, index.panels, index.runs);
  for_each(context, panel_count + 1, [=] __device__(Index panel) {
    pieces.panel_starts[panel] = count_leading(size, [&](Index i) { return pieces.panels[i] < panel; });
  });
  return index;
}

class SplitRoute final : public Route {
 public:
  SplitRoute(Context& context, const Rows& rows) : context_(context), rows_(rows), spread_(rows.spread(1)) {
    const Index threads = rows.shape.rows * spread_.threads;
    grid_.threads = power_of_two(threads, kWarp, kMostTeamThreads);
    grid_.blocks = smaller<Index>(divide_up(threads, grid_.threads), context.full_grid(grid_.threads));
  }

  [[nodiscard]] Index total_count() const override { return grid_.blocks; }

  void run(const Pass& pass) override {
    if (pass.job != Pass::kMix) launch(context_, grid_, row_pass, pass, spread_);
    if (pass.job == Pass::kScore) return;
    if (index_.panel_starts.size() == 0) index_ = index_pieces(context_, rows_);
    launch(context_, {divide_up(index_.panels.size(), Pieces::kBatch), kWarp}, column_pass, pass,
           index_.view());
  }

  void collect(const Pass& pass, double* masses, double* logs) override {
    launch_collect(context_, pass, index_.view(), divide_up(pass.rows.count, Pieces::kBatch), masses, logs);
  }

 private:
  Context& context_;
  const Rows& rows_;
  Spread spread_;
  Grid grid_{};
  PieceIndex index_;
};

}  // namespace pirp::cuda

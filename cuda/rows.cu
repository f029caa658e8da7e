#include <numeric>

#include "cuda/offsets.cuh"
#include "cuda/rows.hpp"

namespace pirp::cuda {
namespace {

struct ChunkSummary {
  Window window;
  Index cells, band, first_invalid;
  double largest_entropy, worst_sum;
};

/// The least of one integer from each thread.
__device__ Index least(const BlockTeam& team, Index mine) {
  return static_cast<Index>(-team.max(-static_cast<double>(mine)));
}

/// What sweeps will allocate. It counts as held, so that a channel which fits can also be swept: the index of
/// a factored row's pieces is larger than the row.
Index sweep_bytes(const Rows& rows) {
  constexpr Index kPerRow = 2 * sizeof(RowAscent) + sizeof(double), kPerRun = 12, kPerPiece = 18;
  const Index runs = rows.runs.size(), pieces = runs + rows.shape.cells / kWarp;
  return kPerRow * rows.shape.rows + (rows.strips() ? 0 : kPerRun * runs + kPerPiece * pieces);
}

/// For each row, the column after the last that it or any row before it holds. Empty if no band is wanted.
Buffer<int> columns_reached(Context& context, const Rows& rows) {
  if (!has_band_measured(rows.shape)) return {};
  const RowsView view = rows.view();
  Buffer<int> reached(context, view.count);
  int* ends = reached.data();
  for_each(context, view.count, [=] __device__(Index row) {
    ends[row] = view[row].first == view[row].last ? 0 : view[row].last[-1].end();
  });
  to_running_maximum(context, reached);
  return reached;
}

/// How far back the first row lies that reaches this one's first column.
__device__ Index band_at(const RowsView& view, const int* reached, Index row) {
  if (reached == nullptr || view[row].first == view[row].last) return 0;
  const int column = view[row].first->column;
  return row - count_leading(row, [&](Index i) { return reached[i] <= column; });
}

/// Fills in the shape and the windows, with one trip to the host. `sums` may be null.
void measure(Context& context, Rows& rows, const double* sums) {
  const RowsView view = rows.view();
  const Index most_chunks = context.sweep().blocks * context.device().multiProcessorCount;
  const Index per_chunk = rows.rows_per_chunk = larger<Index>(1, divide_up(view.count, most_chunks));
  const Buffer<ChunkSummary> summaries(context, divide_up(view.count, per_chunk));
  const double* entropies = rows.entropies.data();
  const Buffer<int> ends = columns_reached(context, rows);
  const int* reached = ends.data();
  ChunkSummary* into = summaries.data();
  const int threads = team_threads(rows.runs.size() / larger<Index>(summaries.size(), 1));
  for_each_team(context, summaries.size(), threads, [=] __device__(const BlockTeam& team, Index chunk) {
    const Index first = chunk * per_chunk, last = smaller(first + per_chunk, view.count);
    Index invalid = view.count, band = 1;
    double entropy = 0, miss = 0;
    for (Index row = first + thread_index(); row < last; row += block_threads()) {
      if (sums != nullptr) miss = fmax(miss, fabs(sums[row] - 1));
      band = larger(band, band_at(view, reached, row));
      entropy = fmax(entropy, fabs(entropies[row]));
      if (!(fabs(entropies[row]) < kInfinity)) invalid = smaller(invalid, row);
    }
    const RowRuns all{view[first].first, view[last - 1].last};
    int from = view.columns, to = 0;
    double cells = 0;
    for (Index k = thread_index(); k < all.last - all.first; k += block_threads()) {
      from = smaller(from, all.first[k].column);
      to = larger(to, all.first[k].end());
      cells += all.first[k].length;
    }
    const ChunkSummary summary{{static_cast<int>(least(team, from)), static_cast<int>(team.max(to))},
                               static_cast<Index>(team.sum(cells)),
                               -least(team, -band),
                               least(team, invalid),
                               team.max(entropy),
                               team.max(miss)};
    if (thread_index() == 0) into[chunk] = summary;
  });

  Shape& shape = rows.shape;
  shape.cells = 0;
  if (has_band_measured(shape)) shape.band = 0;
  for (const ChunkSummary& summary : summaries.download()) {
    if (summary.first_invalid >= 0 && summary.first_invalid < view.count)
      throw InvalidRow(summary.first_invalid);
    rows.windows.push_back(summary.window);
    shape.cells += summary.cells;
    shape.band = larger(shape.band, summary.band);
    shape.largest_entropy = larger(shape.largest_entropy, summary.largest_entropy);
    shape.worst_sum = larger(shape.worst_sum, summary.worst_sum);
  }
  constexpr Index kShortRun = 4;
  shape.scattered = !rows.strips() && shape.cells < kShortRun * rows.runs.size();
  shape.bytes += rows.runs.bytes() + rows.starts.bytes() + rows.entropies.bytes() + sweep_bytes(rows);
}

}  // namespace

Spread Spread::of(Index cells, Index runs, int least_threads) {
  const int threads = power_of_two(cells / 8, least_threads, kMostTeamThreads);
  return {threads, power_of_two(cells / larger<Index>(runs, 1) / 2, 1, threads)};
}

Shape shape_of(Index rows, Index outputs, Index groups) {
  const Index columns = outputs + (groups > 1 ? groups : 0);
  // Kernels count a little past the last column.
  if (columns > INT32_MAX - (1 << 20)) throw BackendError("the channel has too many columns for it");
  return {.rows = rows, .outputs = outputs, .columns = columns};
}

void complete(Context& context, Rows& rows, const Buffer<double>& row_sums) {
  rows.entropies = Buffer<double>(context, rows.shape.rows);
  rows.shape.bytes = rows.values->bytes();
  // An estimate, which is all that spread() needs. Factored rows have more cells than values.
  rows.shape.cells = larger(rows.shape.cells, rows.values->size());
  const RowsView view = rows.view();
  const Spread spread = rows.spread();
  const double* sums = row_sums.data();
  double* entropies = rows.entropies.data();
  const auto take_entropy = [=] __device__(const BlockTeam& team, Index row) {
    double mine = 0;
    spread.for_each_cell(view[row], thread_index(), [&](int column, double cell) {
      if (cell != 0) mine += column_sign(column, view.outputs) * cell * log(cell);
    });
    const double entropy = team.sum(mine);
    if (thread_index() == 0) entropies[row] = sums[row] > 0 && sums[row] < kInfinity ? entropy : NAN;
  };
  const double cells_each = 1 + static_cast<double>(rows.shape.cells) / static_cast<double>(view.count);
  for_each_team(context, view.count, spread.threads, take_entropy, kFunctionFlop * cells_each);
  measure(context, rows, sums);
}

void complete_dense(Context& context, Rows& rows, Index stride, Groups groups) {
  const int outputs = static_cast<int>(rows.shape.outputs), columns = static_cast<int>(rows.shape.columns);
  const int group_count = columns - outputs;
  rows.dense_stride = stride;
  std::vector<int> group_starts(group_count + 2), by_group(group_count > 0 ? outputs : 0);
  for (std::size_t y = 0; y < by_group.size(); ++y) ++group_starts[groups[y] + 2];
  std::partial_sum(group_starts.begin(), group_starts.end(), group_starts.begin());
  for (std::size_t y = 0; y < by_group.size(); ++y)
    by_group[group_starts[groups[y] + 1]++] = static_cast<int>(y);

  const Buffer<int> device_starts(context, group_starts), device_members(context, by_group);
  const Buffer<double> row_sums(context, rows.shape.rows);
  rows.runs = Buffer<Run>(context, rows.shape.rows);
  const int *starts = device_starts.data(), *members = device_members.data();
  double *values = rows.values->data(), *sums = row_sums.data();
  Run* strips = rows.runs.data();
  const int lanes = power_of_two(outputs / larger(group_count, 1), 1, kWarp);
  for_each_team(
      context, rows.shape.rows, team_threads(outputs), [=] __device__(const BlockTeam& team, Index row) {
        double* cells = values + row * stride;
        const double sum = team.sum(outputs, [&](int y) { return cells[y] >= 0 ? cells[y] : NAN; });
        int from = outputs - 1, to = 0;
        team.each(outputs, [&](int y) {
          cells[y] /= sum;
          if (cells[y] <= kNegligibleMass / outputs) return;
          from = smaller(from, y);
          to = y + 1;
        });
        from = static_cast<int>(least(team, from)) / 2 * 2;
        to = group_count > 0
                 ? columns
                 : smaller(static_cast<int>(round_up(static_cast<int>(team.max(to)), 2)), columns);
        for (int first = 0; first < group_count; first += block_threads() / lanes) {
          const int group = first + thread_index() / lanes, lane = thread_index() % lanes;
          double mine = 0;
          for (int k = lane; group < group_count && k < starts[group + 1] - starts[group]; k += lanes) {
            mine += cells[members[starts[group] + k]];
          }
          mine = sum_over_lanes(mine, lanes);
          if (group < group_count && lane == 0) cells[outputs + group] = mine;
        }
        if (thread_index() > 0) return;
        strips[row] = {cells + from, 1, from, to - from};
        sums[row] = sum;
      });
  complete(context, rows, row_sums);
}

Rows select_rows(Context& context, const Rows& rows, std::span<const Index> chosen) {
  const Buffer<Index> list(context, chosen);
  const Index count = list.size();
  const Index* ids = list.data();
  const RowsView all = rows.view();
  Rows some{.values = rows.values, .entropies = Buffer<double>(context, count)};
  some.shape = {.rows = count, .outputs = rows.shape.outputs, .columns = rows.shape.columns};

  Index run_count = count;
  if (!rows.strips()) {
    some.starts =
        offsets_of(context, count, [=] __device__(Index i) { return all[ids[i]].last - all[ids[i]].first; });
    run_count = some.starts.download_last();
  }
  some.runs = Buffer<Run>(context, run_count);

  const int lanes = power_of_two(run_count / larger<Index>(count, 1), 1, kMostTeamThreads);
  const Index* starts = some.starts.data();
  const double* all_entropies = rows.entropies.data();
  double* entropies = some.entropies.data();
  Run* runs = some.runs.data();
  for_each(context, count * lanes, [=] __device__(Index thread) {
    const Index i = thread / lanes, start = starts == nullptr ? i : starts[i];
    const RowRuns row = all[ids[i]];
    for (Index k = thread % lanes; k < row.last - row.first; k += lanes) runs[start + k] = row.first[k];
    if (thread % lanes == 0) entropies[i] = all_entropies[ids[i]];
  });
  measure(context, some, nullptr);
  return some;
}

void expand(Context& context, const Rows& rows, Index first, Index count, Window columns,
            const double* masses, double* into) {
  const RowsView view = rows.view();
  const Spread spread = rows.spread();
  const Index width = columns.end - columns.first;
  context.fill_bytes(into, 0, count * width * static_cast<Index>(sizeof(double)));
  for_each(context, count * spread.threads, [=] __device__(Index thread) {
    const Index i = thread / spread.threads;
    const RowRuns row = view[first + i];
    for (Index k = thread % spread.threads / spread.lanes; k < row.last - row.first;
         k += spread.threads / spread.lanes) {
      const Run run = row.first[k];
      const int from = larger(run.column, columns.first), to = smaller(run.end(), columns.end);
      for (int y = from + static_cast<int>(thread % spread.lanes); y < to; y += spread.lanes) {
        const double cell = run.scale * run.values[y - run.column];
        into[i * width + y - columns.first] = masses == nullptr ? cell : cell / sqrt(masses[y]);
      }
    }
  });
}

std::vector<double> row_affinities(Context& context, const Rows& rows,
                                   std::span<const std::pair<Index, Index>> pairs) {
  const Buffer<std::pair<Index, Index>> list(context, pairs);
  const Buffer<double> found(context, list.size());
  const RowsView view = rows.view();
  const auto* listed = list.data();
  double* into = found.data();
  const int threads = larger(rows.spread().lanes, kWarp);
  const auto sum_roots = [=] __device__(const BlockTeam& team, Index k) {
    double mine = 0;
    for_each_overlap(view[listed[k].first], view[listed[k].second], [&](const Run& a, const Run& b) {
      for (int i = thread_index(); i < smaller(a.length, view.outputs - a.column); i += block_threads()) {
        mine += sqrt(a.scale * a.values[i] * (b.scale * b.values[i]));
      }
    });
    const double sum = team.sum(mine);
    if (thread_index() == 0) into[k] = sum;
  };
  const double cells_each = static_cast<double>(rows.shape.cells) / static_cast<double>(view.count);
  for_each_team(context, list.size(), threads, sum_roots, kFunctionFlop * cells_each);
  return found.download();
}

}  // namespace pirp::cuda

// A channel's rows in the GPU's memory.
//
// They come in two layouts. Strips are dense or banded: one run to a row, with scale 1, which starts on an
// even column and a 16-byte boundary, is padded with a zero to an even length, and may go on from the outputs
// into the groups. Otherwise a row is any list of runs, as in common/runs.hpp.
#pragma once

#include "common/backend.hpp"
#include "common/runs.hpp"
#include "cuda/context.hpp"

namespace pirp::cuda {

/// What kernels see of Rows.
struct RowsView {
  const Run* runs;
  const Index* starts;
  Index count;
  int outputs, columns;

  PIRP_HD RowRuns operator[](Index row) const {
    return starts == nullptr ? RowRuns{runs + row, runs + row + 1}
                             : RowRuns{runs + starts[row], runs + starts[row + 1]};
  }
};

/// How threads share a row: `threads` to the row, in groups of `lanes` to a run. Both are powers of two.
struct Spread {
  int threads, lanes;

  /// For rows of about this many cells and runs, with at least `least_threads` to each.
  static Spread of(Index cells, Index runs, int least_threads);

  /// Calls visit(column, cell) for the cells that fall to one thread.
  template <class Visit>
  PIRP_HD void for_each_cell(RowRuns row, int thread, Visit&& visit) const {
    for (Index k = thread / lanes; k < row.last - row.first; k += threads / lanes) {
      const Run run = row.first[k];
      for (int i = thread % lanes; i < run.length; i += lanes)
        visit(run.column + i, run.scale * run.values[i]);
    }
  }
};

/// A range of columns.
struct Window {
  int first, end;
};

struct Rows {
  std::shared_ptr<Buffer<double>> values;  ///< Shared with selections.
  Buffer<Run> runs;
  Buffer<Index> starts;  ///< Where each row's runs start, and then their end. Empty for strips.
  Buffer<double> entropies;
  Shape shape;
  /// The rows are cut into chunks, one to each block of a sweep. These are the columns that each reaches.
  std::vector<Window> windows;
  Index rows_per_chunk = 0;
  Index dense_stride = 0;  ///< If not 0, `values` is the whole row-major matrix, with this stride.

  [[nodiscard]] bool strips() const { return starts.size() == 0; }
  [[nodiscard]] RowsView view() const {
    return {runs.data(), starts.data(), shape.rows, static_cast<int>(shape.outputs),
            static_cast<int>(shape.columns)};
  }
  [[nodiscard]] Spread spread(int least_threads = kWarp) const {
    const Index rows = larger<Index>(shape.rows, 1);
    return Spread::of(shape.cells / rows, runs.size() / rows, least_threads);
  }
};

/// The shape of rows that are yet to be made. Throws BackendError if there are too many columns.
Shape shape_of(Index rows, Index outputs, Index groups);

/// Completes rows whose runs are in place. `sums` are theirs before rescaling, and NaN for an invalid row.
/// Throws InvalidRow.
void complete(Context& context, Rows& rows, const Buffer<double>& sums);

/// Makes strips of a dense matrix that lies in rows.values, `stride` apart, and completes them.
void complete_dense(Context& context, Rows& rows, Index stride, Groups groups);

Rows upload_rows(Context& context, const MatrixView& matrix, Groups groups, std::span<const Index> listed);
Rows build_rows(Context& context, const ChannelProgram& program, const Table& points);
Rows select_rows(Context& context, const Rows& rows, std::span<const Index> chosen);

/// Writes `count` rows' cells in `columns` to a row-major array, zeros included. If `masses` is not null,
/// each is divided by the root of its column's mass.
void expand(Context& context, const Rows& rows, Index first, Index count, Window columns,
            const double* masses, double* into);

std::vector<double> row_affinities(Context& context, const Rows& rows,
                                   std::span<const std::pair<Index, Index>> pairs);

}  // namespace pirp::cuda

// Sends a user's matrix to the GPU a piece at a time, so that the host never holds a second copy.
#include <algorithm>
#include <numeric>

#include "cuda/rows.hpp"

namespace pirp::cuda {
namespace {

void upload_dense(Context& context, const MatrixView& matrix, Groups groups, std::span<const Index> listed,
                  Rows& rows) {
  // Wider rows start on a whole memory transaction of 32 bytes.
  const Index stride = round_up(rows.shape.columns, rows.shape.columns < 64 ? 2 : 4);
  rows.values = std::make_shared<Buffer<double>>(context, rows.shape.rows * stride);
  context.upload_gathered(rows.values->data(), rows.values->size(), [&](Index first, std::span<double> into) {
    for (Index i = first / stride, from = first % stride; !into.empty(); ++i, from = 0) {
      const Index count = smaller(stride - from, static_cast<Index>(into.size()));
      const Index cells = std::clamp<Index>(matrix.columns - from, 0, count);
      const double* row = matrix.values + (listed.empty() ? i : listed[i]) * matrix.columns;
      std::fill_n(std::copy_n(row + smaller(from, matrix.columns), cells, into.begin()), count - cells, 0);
      into = into.subspan(count);
    }
  });
  complete_dense(context, rows, stride, groups);
}

/// Walks a sparse matrix's rows with their group sums, rescaled.
class SparseRows {
 public:
  SparseRows(const MatrixView& matrix, Groups groups, const Shape& shape)
      : matrix_(matrix), groups_(groups), group_sums_(shape.columns - shape.outputs) {}

  /// Calls visit(column, cell, whether it starts a run) in ascending order. Returns the row's sum,
  /// or NaN, without any call, if the row is invalid.
  template <class Visit>
  double walk(Index row, Visit&& visit) {
    const Index first = matrix_.row_starts[row], last = matrix_.row_starts[row + 1];
    const double sum =
        std::accumulate(matrix_.values + first, matrix_.values + last, 0.0L,
                        [](long double total, double cell) { return total + (cell >= 0 ? cell : NAN); });
    if (!(sum > 0 && sum < kInfinity)) return NAN;
    reached_.clear();
    Index next = -1;
    for (Index k = first; k < last; ++k) {
      const Index column = matrix_.column_of[k];
      const double cell = matrix_.values[k] / sum;
      if (cell == 0) continue;
      visit(column, cell, column != next);
      next = column + 1;
      if (group_sums_.empty()) continue;
      if (group_sums_[groups_[column]] == 0) reached_.push_back(groups_[column]);
      group_sums_[groups_[column]] += cell;
    }
    std::sort(reached_.begin(), reached_.end());
    next = -1;
    for (const Index group : reached_) {
      visit(matrix_.columns + group, static_cast<double>(std::exchange(group_sums_[group], 0)),
            group != next);
      next = group + 1;
    }
    return sum;
  }

 private:
  const MatrixView& matrix_;
  Groups groups_;
  std::vector<long double> group_sums_;
  std::vector<Index> reached_;
};

void upload_sparse(Context& context, const MatrixView& matrix, Groups groups, std::span<const Index> listed,
                   Rows& rows) {
  constexpr std::size_t kCellsPerPiece = 1 << 18;
  const Index count = rows.shape.rows;
  SparseRows sparse(matrix, groups, rows.shape);
  std::vector<Index> starts(count + 1);
  std::vector<double> sums(count);
  Index cell_count = 0, run_count = 0;
  for (Index i = 0; i < count; ++i) {
    sums[i] = sparse.walk(listed.empty() ? i : listed[i], [&](Index, double, bool starts_run) {
      ++cell_count;
      run_count += starts_run ? 1 : 0;
    });
    if (std::isnan(sums[i])) throw InvalidRow(i);
    starts[i + 1] = run_count;
  }
  rows.values = std::make_shared<Buffer<double>>(context, cell_count);
  rows.runs = Buffer<Run>(context, run_count);
  rows.starts = Buffer<Index>(context, starts);

  std::vector<double> cells;
  std::vector<Run> runs;
  for (Index i = 0, sent = 0; i < count; ++i) {
    sparse.walk(listed.empty() ? i : listed[i], [&](Index column, double cell, bool starts_run) {
      if (starts_run) {
        runs.push_back({rows.values->data() + sent + cells.size(), 1, static_cast<std::int32_t>(column), 0});
      }
      ++runs.back().length;
      cells.push_back(cell);
    });
    if (cells.size() < kCellsPerPiece && i + 1 < count) continue;
    rows.values->upload(cells, sent);
    rows.runs.upload(runs, starts[i + 1] - static_cast<Index>(runs.size()));
    sent += static_cast<Index>(cells.size());
    cells.clear();
    runs.clear();
  }
  complete(context, rows, Buffer<double>(context, sums));
}

}  // namespace

Rows upload_rows(Context& context, const MatrixView& matrix, Groups groups, std::span<const Index> listed) {
  const Index count = listed.empty() ? matrix.rows : static_cast<Index>(listed.size());
  const Index group_count = groups.empty() ? 1 : *std::max_element(groups.begin(), groups.end()) + 1;
  Rows rows{.shape = shape_of(count, matrix.columns, group_count)};
  (matrix.sparse() ? upload_sparse : upload_dense)(context, matrix, groups, listed, rows);
  return rows;
}

}  // namespace pirp::cuda

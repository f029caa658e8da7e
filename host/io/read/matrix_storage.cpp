#include "host/io/read/matrix_storage.hpp"

#include <numeric>

#include "common/invariant.hpp"
#include "host/io/read/row_sums.hpp"

namespace pirp::io {
namespace {

struct CompressedRows {
  std::vector<Index> starts, column_of;
  std::vector<double> values;

  /// Sorts each row by column, and adds up the entries that share one.
  void sort_and_merge() {
    std::vector<std::pair<Index, double>> row;
    Index kept = 0;
    for (size_t i = 0; i + 1 < starts.size(); ++i) {
      row.clear();
      for (Index k = starts[i]; k < starts[i + 1]; ++k) row.emplace_back(column_of[k], values[k]);
      const auto column = &std::pair<Index, double>::first;
      if (!std::ranges::is_sorted(row, {}, column)) std::ranges::stable_sort(row, {}, column);
      starts[i] = kept;
      for (const auto& [j, value] : row) {
        const bool repeated = kept > starts[i] && column_of[kept - 1] == j;
        if (repeated) {
          values[kept - 1] += value;
        } else {
          column_of[kept] = j;
          values[kept++] = value;
        }
      }
    }
    starts.back() = kept;
  }
};

}  // namespace

Matrix dense_matrix(const InputFile& file, Index rows, Index columns, std::vector<double> values,
                    bool transpose) {
  file.check_shape(rows, columns);
  invariant(std::ssize(values) >= rows * columns, "a dense matrix has a value for each cell");
  if (transpose) {
    std::vector<double> transposed(rows * columns);
    copy_strided([&](Index at) { return values[at]; }, columns, rows, 1, columns, transposed.data());
    values = std::move(transposed);
    std::swap(rows, columns);
  }
  const auto held = std::make_shared<const std::vector<double>>(std::move(values));
  return {{rows, columns, held->data()}, held, file.name};
}

Matrix sparse_matrix(const InputFile& file, Index rows, Index columns, bool transpose,
                     const std::function<void(const EntrySink&)>& list_entries) {
  file.check_shape(rows, columns);
  const auto held = std::make_shared<CompressedRows>();
  auto& starts = held->starts;
  Index entries = 0;
  list_entries([&](Index i, Index j, double) {
    if (i < 0 || i >= rows || j < 0 || j >= columns) {
      file.fail("an entry lies outside the matrix of {} rows and {} columns", rows, columns);
    }
    ++entries;
  });
  if (transpose) std::swap(rows, columns);
  if (entries < rows) {  // Found now, so that a tiny file cannot claim much memory.
    file.fail(
        "{} rows have only {} entries, so some row sums to 0. If each column is an input, pass `transpose`",
        rows, entries);
  }
  // Counts go two places up, so that filling the rows leaves each start in its place.
  starts.resize(rows + 2);
  list_entries([&](Index i, Index j, double) { ++starts[(transpose ? j : i) + 2]; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  held->column_of.resize(starts.back());
  held->values.resize(starts.back());
  list_entries([&](Index i, Index j, double value) {
    const Index at = starts[(transpose ? j : i) + 1]++;
    held->column_of[at] = transpose ? i : j;
    held->values[at] = value;
  });
  starts.pop_back();
  invariant(starts.back() == entries, "each listing gives the same entries");
  held->sort_and_merge();
  return {{rows, columns, held->values.data(), starts.data(), held->column_of.data()}, held, file.name};
}

Matrix select_rows(const MatrixView& matrix, std::span<const Index> rows) {
  const auto held = std::make_shared<CompressedRows>();
  auto& [starts, column_of, values] = *held;
  starts.push_back(0);
  for (const Index row : rows) {
    const std::span<const double> own = values_of(matrix, row);
    values.insert(values.end(), own.begin(), own.end());
    if (!matrix.sparse()) continue;
    std::copy_n(matrix.column_of + matrix.row_starts[row], own.size(), std::back_inserter(column_of));
    starts.push_back(std::ssize(values));
  }
  if (!matrix.sparse()) return {{std::ssize(rows), matrix.columns, values.data()}, held};
  return {{std::ssize(rows), matrix.columns, values.data(), starts.data(), column_of.data()}, held};
}

std::vector<Matrix> batch_of(Matrix matrix) {
  std::vector<Matrix> batch;
  batch.push_back(std::move(matrix));
  return batch;
}

}  // namespace pirp::io

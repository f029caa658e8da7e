#include "host/api/check_matrix.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "pirp/error.hpp"

namespace pirp {
namespace {

/// Runs count columns, and after them groups, in 32 bits.
constexpr Index kMostColumns = 1 << 30;
/// No address space holds more.
constexpr Index kMostCells = Index{1} << 54;

template <class... Arguments>
[[noreturn]] void refuse(const Matrix& matrix, fmt::format_string<Arguments...> why,
                         Arguments&&... arguments) {
  throw InputError(fmt::format("{}: {}", matrix.name.empty() ? "the matrix" : matrix.name,
                               fmt::format(why, std::forward<Arguments>(arguments)...)));
}

void check_row_starts(const Matrix& matrix) {
  const std::span starts(matrix.row_starts, matrix.rows + 1);
  if (starts[0] != 0) refuse(matrix, "row_starts[0] is {}, and must be 0", starts[0]);
  if (const auto fall = std::ranges::is_sorted_until(starts); fall != starts.end()) {
    refuse(matrix, "row_starts[{}] is {}, which is less than the {} before it", fall - starts.begin(), *fall,
           fall[-1]);
  }
  if (starts.back() > kMostCells)
    refuse(matrix, "row_starts[{}] is {}, more entries than memory holds", matrix.rows, starts.back());
}

void check_column_indices(const Matrix& matrix) {
  for (Index row = 0; row < matrix.rows; ++row) {
    Index before = -1;
    for (Index k = matrix.row_starts[row], end = matrix.row_starts[row + 1]; k < end; ++k) {
      const Index column = matrix.column_of[k];
      if (column > before && column < matrix.columns) {
        before = column;
      } else if (column < 0 || column >= matrix.columns) {
        refuse(matrix, "in row {}, column_of[{}] is {}, outside 0 to {}", row + 1, k, column,
               matrix.columns - 1);
      } else {
        refuse(matrix, "in row {}, column_of[{}] is {}, after {}. {}", row + 1, k, column, before,
               column == before ? "Add up the entries that share a column" : "Sort each row by column");
      }
    }
  }
}

void check_storage(const Matrix& matrix) {
  if (matrix.rows <= 0 || matrix.columns <= 0)
    refuse(matrix, "it has no numbers: {} rows and {} columns", matrix.rows, matrix.columns);
  if (matrix.columns > kMostColumns)
    refuse(matrix, "it has {} columns, and the limit is {}", matrix.columns, kMostColumns);
  if (matrix.rows > kMostCells / (matrix.sparse() ? 1 : matrix.columns))
    refuse(matrix, "{} rows of {} columns are more than memory holds", matrix.rows, matrix.columns);
  if (matrix.sparse()) {
    check_row_starts(matrix);
    if (matrix.row_starts[matrix.rows] == 0) refuse(matrix, "it has no entries, so row 1 sums to 0, not 1");
  }
  if (matrix.values == nullptr) refuse(matrix, "values is a null pointer");
  if (matrix.sparse() != (matrix.column_of != nullptr))
    refuse(matrix, "a sparse matrix needs both row_starts and column_of, and one is a null pointer");
  if (matrix.sparse()) check_column_indices(matrix);
}

}  // namespace

void check_matrix(const Matrix& matrix, const CapacityOptions& options) {
  check_storage(matrix);
  const auto one_per_row = [&](const auto& list, std::string_view name, std::string_view items) {
    if (std::ssize(list) != matrix.rows)
      refuse(matrix, "it has {} rows, but {} has {} {}", matrix.rows, name, list.size(), items);
  };
  const auto one_per_column = [&](const auto& list, std::string_view name) {
    if (!list.empty() && std::ssize(list) != matrix.columns)
      refuse(matrix, "it has {} columns, but {} has {} labels", matrix.columns, name, list.size());
  };
  if (!matrix.labels.empty()) one_per_row(matrix.labels, "labels", "entries");
  if (!matrix.rounding.empty()) one_per_row(matrix.rounding, "rounding", "entries");
  for (const Cost& cost : options.costs) one_per_row(cost.per_row, "`cost`", "costs");
  one_per_column(matrix.column_labels, "column_labels");
  one_per_column(options.groups, "`groups`");
}

Index count_budgets(const CapacityOptions& options, Index channels) {
  constexpr Index kMostResults = 10'000'000;
  Index combinations = 1;
  for (const Cost& cost : options.costs) {
    const auto bad = [](double value) { return !std::isfinite(value); };
    if (const auto at = std::find_if(cost.per_row.begin(), cost.per_row.end(), bad);
        at != cost.per_row.end()) {
      throw InputError(
          fmt::format("`cost`: the cost of row {} is not a finite number", at - cost.per_row.begin() + 1));
    }
    if (cost.budgets.empty() || std::any_of(cost.budgets.begin(), cost.budgets.end(), bad)) {
      throw InputError("each `cost` needs a `budget` of finite numbers");
    }
    combinations *= std::ssize(cost.budgets);
    if (combinations * channels > kMostResults)
      throw InputError(fmt::format("the budgets make over {} problems", kMostResults));
  }
  return combinations;
}

void check_batch_size(size_t channels, const CapacityOptions& options) {
  if (channels == 0) throw InputError("the batch holds no matrix");
  if (channels > 1 && !options.save_channel.empty())
    throw InputError("`save_channel` takes one channel, not a batch");
}

}  // namespace pirp

#include "host/io/read/row_sums.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>
#include <vector>

#include "host/system/resources.hpp"
#include "pirp/error.hpp"

namespace pirp {
namespace {

constexpr double kExact = 1e-9;        // A smaller miss is double-precision arithmetic.
constexpr double kLargestMiss = 0.02;  // A larger one is a mistake, however few digits were printed.

Index column_of(const Matrix& matrix, Index row, Index entry) {
  return matrix.sparse() ? matrix.column_of[matrix.row_starts[row] + entry] : entry;
}

std::string place(const Matrix& matrix, Index row) {
  return fmt::format("{}: row {}{}", matrix.name.empty() ? "matrix" : matrix.name, row + 1,
                     matrix.labels.empty() ? "" : fmt::format(" (\"{}\")", matrix.labels[row]));
}

double checked_sum(const Matrix& matrix, Index row) {
  const auto values = values_of(matrix, row);
  const auto bad = std::ranges::find_if(values, [](double x) { return !(x >= 0 && std::isfinite(x)); });
  if (bad == values.end()) return std::reduce(values.begin(), values.end());
  const std::string cause = std::isnan(*bad) ? "is missing or not a number"
                            : *bad < 0 ? fmt::format("is {}, but a probability cannot be negative", *bad)
                                       : "is infinite";
  throw InputError(fmt::format("{}, column {} {}", place(matrix, row),
                               column_of(matrix, row, bad - values.begin()) + 1, cause));
}

double worst_column_miss(const Matrix& matrix) {
  if (matrix.sparse() && matrix.row_starts[matrix.rows] < matrix.columns) return 1;  // One is empty.
  std::vector<double> misses(matrix.columns, -1);
  for (Index row = 0; row < matrix.rows; ++row) {
    Index entry = 0;
    for (const double x : values_of(matrix, row)) misses[column_of(matrix, row, entry++)] += x;
  }
  double worst = 0;
  for (const double miss : misses) worst = std::max(worst, std::abs(miss));
  return worst;
}

bool explained_by_rounding(const Matrix& matrix, Index row, double miss) {
  const double printed = kExact + (matrix.rounding.empty() ? 0 : matrix.rounding[row]);
  if (miss >= kLargestMiss - kExact) return false;
  if (miss <= printed) return true;
  // Numbers that fit a float exactly were most likely normalised in single precision.
  const auto values = values_of(matrix, row);
  return miss <= printed + single_precision_miss(values.size()) &&
         std::ranges::all_of(values, [](double x) { return static_cast<float>(x) == x; });
}

std::string advice(const Matrix& matrix, Index row, double sum) {
  if (sum == 0) return "Every input needs a law: remove the row, or if the rows are counts, pass `normalize`";
  const bool counts =
      std::ranges::all_of(values_of(matrix, row), [](double x) { return x == std::floor(x); });
  return counts ? "If the rows are counts, pass `normalize`" : "To rescale each row, pass `normalize`";
}

}  // namespace

std::span<const double> values_of(const MatrixView& matrix, Index row) {
  if (!matrix.sparse()) return {matrix.values + row * matrix.columns, static_cast<size_t>(matrix.columns)};
  return {matrix.values + matrix.row_starts[row], matrix.values + matrix.row_starts[row + 1]};
}

double single_precision_miss(Index cells) {
  return std::numeric_limits<float>::epsilon() * (2 + std::sqrt(cells));
}

bool rounding_matters(const Matrix& matrix) {
  constexpr Index kCellsWorthThreads = 1 << 20;
  bool matters = false;
#pragma omp parallel for reduction(||         \
                                   : matters) \
    num_threads(matrix.rows* matrix.columns > kCellsWorthThreads ? system::thread_count() : 1)
  for (Index row = 0; row < matrix.rows; ++row) {
    const auto values = values_of(matrix, row);
    const double miss = std::abs(std::reduce(values.begin(), values.end()) - 1);
    matters = matters || (miss < kLargestMiss && !explained_by_rounding(matrix, row, miss));
  }
  return matters;
}

std::optional<std::string> check_rows(const Matrix& matrix, bool normalize) {
  struct RowSum {
    Index row;
    double sum;
  };
  double worst_miss = 0;
  RowSum worst{0, 1};
  std::optional<RowSum> refused;
  bool all_empty = true;
  for (Index row = 0; row < matrix.rows; ++row) {
    const double sum = checked_sum(matrix, row);
    const double miss = std::abs(sum - 1);
    if (!std::isfinite(sum)) throw InputError(place(matrix, row) + " is too large to sum");
    if (sum > 0 && !std::isfinite(1 / sum)) throw InputError(place(matrix, row) + " is too small to rescale");
    if (miss > worst_miss) {
      worst_miss = miss;
      worst = {row, sum};
    }
    if (!refused && !normalize && !explained_by_rounding(matrix, row, miss)) refused = {row, sum};
    all_empty = all_empty && sum == 0;
  }
  if (all_empty) throw InputError(place(matrix, 0) + " sums to 0, and so does every other");
  if (worst_miss <= kExact || normalize) return std::nullopt;

  const auto [row, sum] = refused.value_or(worst);
  const std::string fault = fmt::format("{} sums to {:.10g}, not 1", place(matrix, row), sum);
  if (const double column_miss = worst_column_miss(matrix);
      column_miss < std::min(worst_miss - kExact, kLargestMiss)) {
    throw InputError(fmt::format("{}, and the columns {}. If each column is an input, pass `transpose`{}",
                                 fault, column_miss <= kExact ? "do" : "come closer",
                                 refused ? "" : "; if each row is, pass `normalize`"));
  }
  if (refused) throw InputError(fault + ". " + advice(matrix, row, sum));
  return fmt::format("Rows were rescaled to sum to 1: rounding had left them off by up to {:.2g}.",
                     worst_miss);
}

}  // namespace pirp

#include "host/io/read/totals.hpp"

#include <algorithm>
#include <cmath>

#include "host/io/read/matrix_storage.hpp"
#include "host/io/read/text/cells.hpp"
#include "pirp/io.hpp"

namespace pirp::io {
namespace {

/// The total and its terms were rounded apart.
constexpr double kLargestShareMissed = 0.02;

/// The last of `count` rows or columns, which are `step` apart. Each has `length` cells, `stride` apart.
struct LastLine {
  const double* values;
  Index count, step, length, stride;
  std::optional<std::string_view> name;

  [[nodiscard]] double at(Index line, Index k) const { return values[line * step + k * stride]; }

  [[nodiscard]] bool is_named_total() const {
    return name && is_one_of(*name, {"all", "grand total", "sum", "total", "totals"});
  }

  [[nodiscard]] bool holds_sums() const {
    const bool named = is_named_total();
    for (Index k = 0; k < length; ++k) {
      const double total = at(count - 1, k);
      double sum = 0;
      for (Index line = 0; line + 1 < count; ++line) sum += at(line, k);
      // Rounding to whole numbers moves each by a half, which among large counts is far less than the share.
      const double rounding = !named && sum == std::floor(sum) ? static_cast<double>(count) / 2 : HUGE_VAL;
      if (!(std::abs(sum - total) <= std::min(kLargestShareMissed * total, rounding))) return false;
    }
    return count > 2;
  }

  /// Among probabilities, a half equals the sum of the others.
  [[nodiscard]] bool is_all_halves() const {
    for (Index k = 0; k < length; ++k) {
      if (std::abs(2 * at(count - 1, k) - 1) > kLargestShareMissed) return false;
    }
    return true;
  }
};

}  // namespace

Totals find_totals(const NamedBlock& block, std::optional<bool> wanted, const std::string& name) {
  if (!wanted.value_or(block.last_label || block.last_heading)) return {};
  const LastLine row{block.values, block.rows, block.row_stride, block.columns, 1, block.last_label};
  const LastLine column{block.values, block.columns, 1, block.rows, block.row_stride, block.last_heading};
  const Totals sums{row.holds_sums(), column.holds_sums()};
  const InputFile file{name.empty() ? "the matrix" : name};
  if (wanted && !sums.row && !sums.column)
    file.fail("neither the last row nor the last column holds the sums of the others, as `totals` says");
  if (wanted || sums.row == sums.column) return sums;

  const LastLine& lone = sums.row ? row : column;
  if (lone.is_named_total()) return sums;
  if (!lone.name || lone.is_all_halves()) return {};
  file.fail("the last {}, {}, holds the sums of the others. Pass `totals` to leave it out, or `totals=false` to keep it",
            sums.row ? "row" : "column", in_quotes(*lone.name));
}

std::string describe(Totals totals) {
  if (!totals.row && !totals.column) return "";
  return fmt::format("the totals in the last {}", !totals.row ? "column" : totals.column ? "row and column" : "row");
}

}  // namespace pirp::io

namespace pirp {

void drop_totals(Matrix& matrix, std::optional<bool> totals) {
  if (matrix.sparse() || matrix.values == nullptr || matrix.rows <= 0 || matrix.columns <= 0) return;
  const auto last = [](const std::vector<std::string>& names) {
    return names.empty() ? std::nullopt : std::optional<std::string_view>(names.back());
  };
  const io::Totals found = io::find_totals(
      {matrix.values, matrix.rows, matrix.columns, matrix.columns, last(matrix.labels), last(matrix.column_labels)}, totals, matrix.name);
  if (!found.row && !found.column) return;

  const Index rows = matrix.rows - (found.row ? 1 : 0), columns = matrix.columns - (found.column ? 1 : 0);
  const auto kept = std::make_shared<std::vector<double>>(rows * columns);
  io::copy_strided([&](Index at) { return matrix.values[at]; }, rows, columns, matrix.columns, 1, kept->data());
  static_cast<MatrixView&>(matrix) = {rows, columns, kept->data()};
  matrix.owner = kept;
  if (!matrix.labels.empty()) matrix.labels.resize(rows);
  if (!matrix.rounding.empty()) matrix.rounding.resize(rows);
  if (!matrix.column_labels.empty()) matrix.column_labels.resize(columns);
  matrix.read = fmt::format("{} and {}. Left out: {}.", io::counted(rows, "input"), io::counted(columns, "output"), describe(found));
}

}  // namespace pirp

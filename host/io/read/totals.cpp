#include "host/io/read/totals.hpp"

#include <algorithm>
#include <cmath>

#include "host/io/read/matrix_storage.hpp"
#include "host/io/read/text/cells.hpp"
#include "host/io/read/text/left_out.hpp"
#include "pirp/io.hpp"

namespace pirp::io {
namespace {

/// The total and its terms were rounded apart.
constexpr double kLargestShareMissed = 0.02;

/// The rows of a block, or its columns: `count` lines, `step` apart, each of `length` cells, `stride` apart.
struct Lines {
  std::string_view noun;
  const double* values;
  Index count, step, length, stride;
  Cells names;

  [[nodiscard]] double at(Index line, Index k) const { return values[line * step + k * stride]; }
  [[nodiscard]] bool is_named_total(Index line) const { return !names.empty() && names_total(names[line]); }

  /// Of cell k of the lines before `end`.
  [[nodiscard]] double sum_without(Index margin, Index end, Index k) const {
    double sum = 0;
    for (Index line = 0; line < end; ++line) sum += line == margin ? 0 : at(line, k);
    return sum;
  }

  /// Whether one line holds the sums of the others before `end`.
  [[nodiscard]] bool holds_sums(Index margin, Index end) const {
    const bool named = is_named_total(margin);
    for (Index k = 0; k < length; ++k) {
      const double total = at(margin, k), sum = sum_without(margin, end, k);
      // Rounding to whole numbers moves each by a half, which among large counts is far less than the share.
      const double rounding = !named && sum == std::floor(sum) ? static_cast<double>(end) / 2 : HUGE_VAL;
      if (!(std::abs(sum - total) <= std::min(kLargestShareMissed * total, rounding))) return false;
    }
    return end > 2;
  }
  [[nodiscard]] bool ends_in_sums() const { return holds_sums(count - 1, count); }

  /// Totals of counts with a slip in a few, or from which some of their terms were removed.
  [[nodiscard]] bool holds_faulty_sums(Index margin) const {
    Index right = 0, too_large = 0;
    bool beyond_probabilities = false;
    for (Index k = 0; k < length; ++k) {
      const double total = at(margin, k), excess = total - sum_without(margin, count, k);
      right += std::abs(excess) <= kLargestShareMissed * total ? 1 : 0;
      too_large += excess > kLargestShareMissed * total ? 1 : 0;
      beyond_probabilities = beyond_probabilities || total > 1;
    }
    return count > 2 && beyond_probabilities && right < length &&
           (2 * right >= length || right + too_large == length);
  }

  /// Among probabilities, a half equals the sum of the others.
  [[nodiscard]] bool holds_halves(Index line) const {
    for (Index k = 0; k < length; ++k) {
      if (std::abs(2 * at(line, k) - 1) > kLargestShareMissed) return false;
    }
    return true;
  }

  /// For a line whose name does not suggest a total. A copy of one line among zeros is no evidence.
  [[nodiscard]] bool holds_exact_sums(Index margin) const {
    bool adds_several = false;
    for (Index k = 0; k < length; ++k) {
      if (at(margin, k) != sum_without(margin, count, k)) return false;
      Index filled = 0;
      for (Index line = 0; line < count; ++line) filled += line != margin && at(line, k) > 0 ? 1 : 0;
      adds_several = adds_several || filled > 1;
    }
    return adds_several && !holds_halves(margin);
  }

  /// Such as the errors or the recall beside a confusion matrix.
  [[nodiscard]] bool holds_rates(Index margin) const {
    const auto is_whole = [&](Index line, Index k) { return at(line, k) == std::floor(at(line, k)); };
    Index fractions = 0;
    for (Index k = 0; k < length; ++k) fractions += is_whole(margin, k) ? 0 : 1;
    if (count <= 2 || 2 * fractions < length) return false;
    bool has_counts = false;
    for (Index line = 0; line < count; ++line) {
      for (Index k = 0; line != margin && k < length; ++k) {
        if (!is_whole(line, k)) return false;
        has_counts = has_counts || at(line, k) > 1;
      }
    }
    return has_counts;
  }

  /// Totals that cannot simply be left out would be read as an input or an output.
  void refuse_stray_totals(const InputFile& file) const {
    const auto refuse = [&](Index line, std::string_view fault) {
      file.fail("the {} {} {}, or pass `totals=false` to keep it", noun, in_quotes(names[line]), fault);
    };
    for (Index line = 0; line < std::ssize(names); ++line) {
      const bool named = is_named_total(line);
      const bool is_margin =
          named ? holds_sums(line, count) || holds_sums(line, line + 1) : line == 0 && holds_exact_sums(line);
      if (is_margin && line + 1 < count)
        refuse(line, "holds the sums of others, but is not the last. Remove it");
      if (named && holds_faulty_sums(line))
        refuse(line, "looks like totals, but differs from the sums of the others. Mend or remove it");
    }
    if (!names.empty() && holds_rates(count - 1))
      refuse(count - 1, "has fractions beside whole counts, as a rate has. Remove it");
  }
};

}  // namespace

bool names_total(std::string_view name) {
  constexpr size_t kLongest = 11;  // Spares most labels the comparisons.
  return name.size() <= kLongest && is_one_of(name, {"all", "grand total", "sum", "total", "totals"});
}

Totals find_totals(const NamedBlock& block, std::optional<bool> wanted, const std::string& name) {
  if (!wanted.value_or(!block.labels.empty() || !block.headings.empty())) return {};
  const Lines rows{"row", block.values, block.rows, block.row_stride, block.columns, 1, block.labels};
  const Lines columns{"column", block.values, block.columns, 1, block.rows, block.row_stride, block.headings};
  const InputFile file{name.empty() ? "the matrix" : name};
  rows.refuse_stray_totals(file);
  columns.refuse_stray_totals(file);
  const Totals sums{rows.ends_in_sums(), columns.ends_in_sums()};
  if (wanted && !sums.row && !sums.column)
    file.fail("neither the last row nor the last column holds the sums of the others, as `totals` says");
  if (wanted || sums.row == sums.column) return sums;

  const Lines& lone = sums.row ? rows : columns;
  if (lone.is_named_total(lone.count - 1)) return sums;
  if (lone.names.empty() ? !lone.holds_exact_sums(lone.count - 1) : lone.holds_halves(lone.count - 1))
    return {};
  file.fail(
      "the last {}{} holds the sums of the others. Pass `totals` to leave it out, or `totals=false` to keep "
      "it",
      lone.noun, lone.names.empty() ? "" : ", " + in_quotes(lone.names.back()) + ",");
}

std::string describe(Totals totals) {
  if (!totals.row && !totals.column) return "";
  return fmt::format("the totals in the last {}", !totals.row     ? "column"
                                                  : totals.column ? "row and column"
                                                                  : "row");
}

}  // namespace pirp::io

namespace pirp {

void drop_totals(Matrix& matrix, std::optional<bool> totals) {
  if (matrix.sparse() || matrix.values == nullptr || matrix.rows <= 0 || matrix.columns <= 0) return;
  const auto names = [](const std::vector<std::string>& list, Index count) {
    return std::ssize(list) == count ? std::vector<std::string_view>(list.begin(), list.end())
                                     : std::vector<std::string_view>();
  };
  const io::Totals found =
      io::find_totals({matrix.values, matrix.rows, matrix.columns, matrix.columns,
                       names(matrix.labels, matrix.rows), names(matrix.column_labels, matrix.columns)},
                      totals, matrix.name);
  if (!found.row && !found.column) return;

  const Index rows = matrix.rows - (found.row ? 1 : 0), columns = matrix.columns - (found.column ? 1 : 0);
  const auto kept = std::make_shared<std::vector<double>>(rows * columns);
  io::copy_strided([&](Index at) { return matrix.values[at]; }, rows, columns, matrix.columns, 1,
                   kept->data());
  static_cast<MatrixView&>(matrix) = {rows, columns, kept->data()};
  matrix.owner = kept;
  if (!matrix.labels.empty()) matrix.labels.resize(rows);
  if (!matrix.rounding.empty()) matrix.rounding.resize(rows);
  if (!matrix.column_labels.empty()) matrix.column_labels.resize(columns);
  matrix.read = fmt::format("{} and {}. {}", io::counted(rows, "input"), io::counted(columns, "output"),
                            io::left_out({describe(found)}));
}

}  // namespace pirp

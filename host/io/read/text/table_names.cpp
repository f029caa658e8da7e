#include "host/io/read/text/table_names.hpp"

#include <algorithm>
#include <cmath>

namespace pirp::io {
namespace {

/// A heading that people give to a column of row names.
bool heads_labels(std::string_view cell) {
  return is_one_of(cell, {"condition", "dose", "id", "in", "index", "input", "inputs", "label", "level",
                          "name", "row", "stimulus", "symbol", "theta", "unnamed: 0"}) ||
         cell.find('\\') != std::string_view::npos;
}

bool increasing(Cells cells) {
  const auto fails_to_rise = [](auto a, auto b) {
    return !(parse_cell(a).value_or(NAN) < parse_cell(b).value_or(NAN));
  };
  return std::ranges::adjacent_find(cells, fails_to_rise) == cells.end();
}

bool distinct(Cells cells) {
  std::vector<std::string_view> sorted(cells.begin(), cells.end());
  std::ranges::sort(sorted);
  return std::ranges::adjacent_find(sorted) == sorted.end();
}

/// Whether the rows, or else the columns, of the block from (top, left) on sum to about 1.
bool is_stochastic(const TableGrid& grid, Index top, Index left) {
  constexpr double kLargestMiss = 0.05;  // Loose: check_rows() judges the sums, once the reading is settled.
  const auto near_one = [](double sum) { return std::abs(sum - 1) < kLargestMiss; };
  std::vector<double> column_sums(grid.width - left);
  bool by_rows = true;
  for (Index i = top; i < grid.rows(); ++i) {
    double sum = 0;
    for (Index j = left; j < grid.width; ++j) {
      sum += grid.at(i, j);
      column_sums[j - left] += grid.at(i, j);
    }
    by_rows = by_rows && near_one(sum);
  }
  return by_rows || std::ranges::all_of(column_sums, near_one);
}

}  // namespace

bool first_line_is_header(const InputFile& file, const TableGrid& grid) {
  const auto corner = grid.first.cells[0];
  const Index left = std::isnan(grid.at(0, 0)) ? 1 : 0;
  const Cells names = Cells(grid.first.cells).subspan(left);
  const Cells below = grid.first_column(1);
  if (grid.rows() == 1 || names.empty() || marks_missing(corner) || std::ranges::any_of(names, is_word))
    return false;
  const bool numbering = names.size() > 1 && is_numbering(names);
  if (corner.empty()) {
    if (!distinct(below) || !distinct(names) || (!numbering && is_stochastic(grid, 0, 1))) return false;
    return is_word(below[0]) || is_numbering(below) || is_stochastic(grid, 1, 1);
  }
  if (names.size() < 2 || !increasing(names)) return false;
  if (numbering && left == 1 && (heads_labels(corner) || !std::ranges::any_of(below, is_word))) return true;
  const bool as_row = is_stochastic(grid, 0, left);
  const bool as_header = is_stochastic(grid, 1, left);
  if (as_header && !as_row && (numbering || heads_labels(corner))) return true;
  const bool beyond_probabilities =
      names.size() > 2 && (grid.at(0, left) < 0 || grid.at(0, grid.width - 1) > 1);
  const bool doubtful = numbering ? grid.all_have_points || (!as_row && counts_from(0, names))
                                  : !as_row && (heads_labels(corner) || (as_header && beyond_probabilities));
  if (doubtful) {
    file.fail("line {} could be a row, or a header that numbers the columns. Pass `header` or `header=false`",
              grid.first.line);
  }
  return false;
}

bool first_column_is_labels(const InputFile& file, const TableGrid& grid, Index top) {
  if (grid.width == 1) return false;
  const Cells cells = grid.first_column(top);
  Index numbers = 0;
  for (Index i = top; i < grid.rows(); ++i) numbers += std::isnan(grid.at(i, 0)) ? 0 : 1;
  const auto& header = grid.start.header;
  const bool headed = std::ssize(header) == grid.width;
  if (headed && header[0].empty()) return true;
  if (numbers == 0) return std::ranges::any_of(cells, is_word);
  const bool named = headed && heads_labels(header[0]);
  const bool numbering = is_numbering(cells);
  if (numbers < std::ssize(cells)) {
    return std::ranges::any_of(cells, is_word) && (named || (grid.width > 2 && is_stochastic(grid, top, 1)));
  }
  // All are numbers: an index, or the value of a parameter, or simply the first output.
  if (grid.width == 2 || (header.empty() && !numbering) || is_stochastic(grid, top, 0)) return false;
  if (named || (numbering && !header.empty() && !headed)) return true;
  if (is_stochastic(grid, top, 1) && (header.empty() ? grid.all_have_points : distinct(cells))) return true;
  if (numbering ? cells.size() > 2 || (headed && cells.size() > 1) : cells.size() > 3 && increasing(cells)) {
    file.fail("column {} could be an output, or label the rows. Pass `labels` or `labels=false`",
              grid.start.margin + 1);
  }
  return false;
}

}  // namespace pirp::io

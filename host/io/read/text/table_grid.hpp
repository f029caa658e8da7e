// The first step in reading a text table: every cell as a number, before it is known whether the first line
// and the first column are names.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "host/io/read/text/decimal_marks.hpp"
#include "host/io/read/text/table_start.hpp"

namespace pirp::io {

struct TableGrid {
  /// A comment that would pass for a row.
  struct CommentedRow {
    Index line, width;
  };

  TableStart start;
  DecimalMarks marks;
  Record first;  ///< Row 0, as text.
  Index width = 0;
  std::vector<double> values;  ///< Row-major. NaN where row 0 or column 0 holds no number.

  // One of each for every row.
  std::vector<Index> lines;
  std::vector<std::string_view> first_cells;  ///< Column 0, as text.
  std::vector<double> half_last_places;

  std::vector<Index> skipped_lines;  ///< Titles, comments and notes.
  std::vector<CommentedRow> commented_rows;
  /// The line just above row 0 has a cell for each column, though it is a comment or does not fit.
  bool may_have_header_above = false;
  bool all_have_points = true;  ///< Every row below row 0 ends in a number with decimals, an exponent or %.

  [[nodiscard]] Index rows() const { return std::ssize(lines); }
  [[nodiscard]] double at(Index i, Index j) const { return values[i * width + j]; }
  [[nodiscard]] Cells first_column(Index top) const { return Cells(first_cells).subspan(top); }
  /// Such as "column 3", by its place in the file.
  [[nodiscard]] std::string name_of_column(Index j) const;

  /// Refuses a cell that is no number from 0 up, with `advice` after the cause. Notes its decimal mark.
  void accept(const InputFile& file, Index i, Index j, std::string_view cell, std::string_view advice);
};

/// Accepts all cells but those of row 0 and column 0. `header` is ReadOptions::header, and `labels_last`
/// is for find_table().
TableGrid read_grid(const InputFile& file, std::optional<bool> header, bool labels_last = false);

}  // namespace pirp::io

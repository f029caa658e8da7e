// The start of a table of data, split at the separator that makes the best table of it.
#pragma once

#include <algorithm>
#include <vector>

#include "host/io/read/input_file.hpp"
#include "host/io/read/text/records.hpp"

namespace pirp::io {

struct ColumnSample {
  char separator = ',';
  std::vector<Record> lines;     ///< Neither comments nor empty.
  std::vector<Record> comments;  ///< The last one above each line, or an empty record.
  std::vector<size_t> rows;  ///< The lines of the most common length, among those with values if any has one.
  std::vector<bool> numeric;  ///< Whether each column holds more values than words.
  size_t top = 0;             ///< The table's first line: a header or a row.
  Index width = 0;

  [[nodiscard]] bool holds_numbers(Index j) const { return j < std::ssize(numeric) && numeric[j]; }
  /// Whether `test` holds for any of the record's cells in a column of numbers.
  [[nodiscard]] bool among_numbers(const Record& record, bool (*test)(std::string_view)) const;
  /// Whether `test` holds for any row from `lines[first]` on.
  [[nodiscard]] bool any_row(const auto& test, size_t first = 0) const {
    return std::ranges::any_of(rows, [&](size_t k) { return k >= first && test(lines[k]); });
  }
};

/// Refuses a file that is empty, or whose commas could separate or mark decimals.
ColumnSample sample_columns(const InputFile& file);

}  // namespace pirp::io

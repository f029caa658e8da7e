// Finds a table in a text file: its separator, and the line where titles end and numbers begin.
#pragma once

#include <vector>

#include "host/io/read/input_file.hpp"
#include "host/io/read/text/records.hpp"

namespace pirp::io {

/// In the order in which they win ties.
inline constexpr std::array kSeparators = {',', ';', '\t', '|', Records::kBlanks};

struct TableStart {
  char separator = ',';
  Index line = 0;                        ///< Of the first record with numbers: a row, or a header of numbers.
  Index margin = 0;                      ///< Empty columns to the left of the table.
  std::vector<std::string_view> header;  ///< The record above, if it fits the table.
  Index header_line = 0;
  Index width = 0;           ///< Of a typical row, with its margin.
  bool labels_last = false;  ///< The last column is read as if it were the first.

  /// Gives a record of the table the shape of a row: no margin, and its label first, even if that is # or %.
  void arrange(Record& record) const;
};

/// `labels_last` is for labels that are numbers. Words in the last column show themselves.
TableStart find_table(const InputFile& file, bool labels_last);

/// Only numbers or places for them, after what may be a label.
bool is_row(const Record& record);
/// The most numbers that stand side by side.
Index numbers_in_a_run(const Record& record);

}  // namespace pirp::io

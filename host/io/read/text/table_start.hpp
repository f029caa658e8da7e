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
};

TableStart find_table(const InputFile& file);

/// Only numbers or places for them, after what may be a label.
bool is_row(const Record& record);
/// Drops up to `margin` empty cells from the record's start.
void remove_margin(Record& record, Index margin);

}  // namespace pirp::io

// Text with one value for each row or column of a channel, down a column or along a line.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "host/io/read/input_file.hpp"

namespace pirp::io {

struct WantedList {
  std::string_view values, per;  ///< Such as "costs" and "row".
  bool numeric;
  Index count;
  const std::vector<std::string>& labels;  ///< Of the matrix's rows or columns, or none.
};

struct ListItem {
  std::string_view key, value;
  Index line;
};

/// As many as are wanted, in the matrix's order. The values of a numeric list all pass parse_cell().
std::vector<ListItem> read_items(const InputFile& file, const WantedList& wanted);

/// Refuses a list of another length than is wanted.
void check_count(const InputFile& file, Index count, const WantedList& wanted);

}  // namespace pirp::io

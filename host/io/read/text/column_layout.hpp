// Finds a table of named columns in a text file. docs/models.md has the rules. Where a file has two readings,
// this refuses it, and names the key that settles it.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "host/io/read/input_file.hpp"
#include "host/io/read/text/records.hpp"

namespace pirp::io {

struct ColumnLayout {
  char separator = ',';
  Index width = 0;
  Index width_line = 0;               ///< A line that shows the width, for messages.
  Index header_line = 0;              ///< 0: there is none.
  Index first_line = 0;               ///< Rows start here or later.
  std::vector<std::string> headings;  ///< One per column, or none.
  std::vector<bool> numeric;          ///< Whether each column holds numbers, judging by the first rows.

  [[nodiscard]] Index columns_of_numbers() const { return std::ranges::count(numeric, true); }
};

/// Whether a table's first line names its columns, and how a refusal asks the user to say so.
struct HeaderChoice {
  enum Way { kByModelKey, kByOption };

  HeaderChoice(std::optional<bool> stated = {}, Way way = kByModelKey) : stated(stated), way(way) {}

  [[nodiscard]] std::string_view how_to_state() const {
    return way == kByOption ? "Pass `header` or `header=false`"
                            : "Add header = true or header = false beside file";
  }
  [[nodiscard]] std::string_view how_to_deny() const {
    return way == kByOption ? "pass `header=false`" : "add header = false beside file";
  }

  std::optional<bool> stated;
  Way way;
};

ColumnLayout find_columns(const InputFile& file, HeaderChoice header);

}  // namespace pirp::io

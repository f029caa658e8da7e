// The table that the CSV and .npz exports share.
#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "pirp/report.hpp"

namespace pirp::io {

/// Empty, a number, a count, a flag, or a view of the report's text.
using TidyCell = std::variant<std::monostate, double, Index, bool, std::string_view>;

struct TidyTable {
  struct Column {
    std::string name;
    bool named_by_user = false;   ///< As a parameter or a constant is. It gives way where two names clash.
    std::vector<TidyCell> cells;  ///< One per row.
  };

  std::vector<Column> columns;
  size_t rows = 0;
};

/// A row per atom of each result, or per evaluated quantity, or else per point of each continuous prior.
TidyTable tidy_table(const Report& report);

}  // namespace pirp::io

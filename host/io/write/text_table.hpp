// A table of text that is filled row by row, and whose columns appear as they are first used.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pirp::io {

class TextTable {
 public:
  enum class Align { kRight, kLeft };

  void next_row() { ++rows_; }
  void set(std::string_view heading, std::string cell, Align align = Align::kRight);
  /// Aligned for a terminal. Control characters are shown as '?'.
  [[nodiscard]] std::string text() const;

 private:
  struct Column {
    Align align;
    std::vector<std::string> cells;  ///< The heading first.
  };
  std::vector<Column> columns_;
  size_t rows_ = 0;
};

}  // namespace pirp::io

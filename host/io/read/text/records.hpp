// Splits delimited text into cells, quoted as in RFC 4180.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "host/io/read/text/cells.hpp"

namespace pirp::io {

struct Record {
  std::vector<std::string_view> cells;  ///< Trimmed and unquoted. The last is not empty.
  Index line = 0;
  std::string_view text;  ///< The whole line.
  Index written = 0;      ///< The cells, with the empty ones at the end.
  bool after_blank = false;
  bool comment = false;

  [[nodiscard]] Index width() const { return std::ssize(cells); }
  [[nodiscard]] std::string_view cell(Index j) const { return j < width() ? cells[j] : ""; }
  /// Whether it has this many cells, and after them only empty ones.
  [[nodiscard]] bool fits(Index columns) const { return width() <= columns && written >= columns; }
};

class Records {
 public:
  static constexpr char kBlanks = ' ';      ///< As a separator: any run of spaces and tabs.
  static constexpr char kWholeLine = '\n';  ///< As a separator: none.

  Records(std::string_view text, char separator, Index first_line = 1);

  /// Reads the next record that holds anything. False at the end.
  bool next(Record& record);
  /// The same, but also an empty line or a rule, without cells. A # that starts one of the first `columns`
  /// cells starts no comment.
  bool next_line(Record& record, Index columns = 0);
  /// All the records that are left, but for comments.
  std::vector<Record> take_all();

  /// What has not been read, and the line on which it starts.
  [[nodiscard]] std::string_view rest() const { return {at_, end_}; }
  [[nodiscard]] Index line() const { return line_; }

 private:
  void skip_blanks();
  std::string_view next_cell();
  std::string_view split_line(std::vector<std::string_view>& cells);

  const char *at_, *end_;
  char separator_;
  std::array<bool, 256> ends_cell_{};
  Index line_;
};

/// Such as "#,0,1": the mark of a comment fills a whole cell, so that it may be a label.
bool starts_with_bare_mark(const Record& record);

Index count_line_feeds(std::string_view text);

}  // namespace pirp::io

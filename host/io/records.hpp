// Splits delimited text into cells, quoted as in RFC 4180.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "pirp/matrix.hpp"

namespace pirp::io {

using Cells = std::span<const std::string_view>;

struct Record {
  std::vector<std::string_view> cells;  ///< Trimmed and unquoted. The last is not empty.
  Index line = 0;
  bool after_blank = false;
  bool comment = false;

  [[nodiscard]] Index width() const { return std::ssize(cells); }
};

class Records {
 public:
  static constexpr char kBlanks = ' ';      ///< As a separator: any run of spaces and tabs.
  static constexpr char kWholeLine = '\n';  ///< As a separator: none.

  Records(std::string_view text, char separator, Index first_line = 1);

  /// Reads the next record that holds anything. False at the end.
  bool next(Record& record);
  /// The next `count` records that are no comments, or as many as there are.
  std::vector<Record> take(size_t count);

  /// What has not been read, and the line on which it starts.
  [[nodiscard]] std::string_view rest() const { return {at_, end_}; }
  [[nodiscard]] Index line() const { return line_; }

 private:
  void skip_blanks();
  std::string_view next_cell();

  const char *at_, *end_;
  char separator_;
  std::array<bool, 256> ends_cell_{};
  Index line_;
};

Index count_line_feeds(std::string_view text);
/// A cell's text, with doubled quotes made single.
std::string unescaped(std::string_view cell);
/// Whether the cells are the integers first, first + 1, ..., as pandas and R number rows and columns.
bool counts_from(Index first, Cells cells);
inline bool is_numbering(Cells cells) { return counts_from(0, cells) || counts_from(1, cells); }

}  // namespace pirp::io

// A text table as named columns, each of numbers or of text. A faulty cell is an error only once its column
// is used.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "host/io/read/text/column_layout.hpp"
#include "host/io/read/text/data_cells.hpp"
#include "host/io/read/text/decimal_marks.hpp"

namespace pirp::io {

/// A column's name, or its number from 1.
using ColumnKey = std::variant<std::string, Index>;

struct Column {
  enum class Kind {
    kNumbers,   ///< Or true and false. Some cells may be missing or faulty.
    kText,      ///< No cell is a number, and most words resemble none.
    kRowNames,  ///< Under an empty first heading.
    kMargin,    ///< Neither a heading nor cells.
  };
  struct Cell {
    std::string_view text;
    Index line = 0;  ///< 0: there is none.
  };

  Index number = 0;
  std::string name;
  Kind kind = Kind::kNumbers;
  std::vector<double> values;  ///< NaN where a cell has none. Empty if no cell has one.
  Cell first[4];               ///< Of each Datum::Kind.
  DecimalMarks marks;
  Index plain_word_lead = 0;  ///< How many more of its words are plain text than resemble numbers.
  bool has_codes = false;     ///< Some cell passes is_code().

  [[nodiscard]] bool has(Datum::Kind datum) const { return first[datum].line != 0; }
};

/// Such as: column 2 ("dose").
std::string title_of(const Column& column);

class ColumnTable {
 public:
  enum class Missing { kRefused, kAsNan };
  /// Whether 1 and 1.0 are one category.
  enum class Spelling { kByValue, kAsWritten };

  struct Categories {
    /// As first written. Numbers are ascending, and text in order of appearance.
    std::vector<std::string> names;
    std::vector<double> places;  ///< Of each row among the names. NaN where its cell is missing.
  };

  /// Throws InputError, as do the methods.
  explicit ColumnTable(InputFile file, HeaderChoice header = {});

  [[nodiscard]] const InputFile& file() const { return file_; }
  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
  /// Titles, comments and notes.
  [[nodiscard]] const std::vector<Index>& skipped_lines() const { return skipped_lines_; }

  /// Letter case counts only where it tells two names apart.
  [[nodiscard]] const Column& find(const ColumnKey& key) const;
  /// Refuses a column with a word, with `advice` after the cause.
  [[nodiscard]] const std::vector<double>& numbers(const Column& column, std::string_view advice = "",
                                                   Missing missing = Missing::kRefused) const;
  /// The distinct values of any column. It reads the file again.
  [[nodiscard]] Categories categories(const Column& column, Spelling spelling = Spelling::kByValue) const;

 private:
  void visit_rows(const auto& visit) const;
  [[nodiscard]] Index most_rows() const;
  void classify();

  InputFile file_;
  ColumnLayout layout_;
  Index rows_ = 0;
  Index first_row_line_ = 0;
  std::vector<Column> columns_;
  std::vector<Index> skipped_lines_;
};

}  // namespace pirp::io

// Numbers as they are printed in tables.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "host/io/input_file.hpp"

namespace pirp::io {

/// Without blanks at either end, no-break spaces included.
std::string_view trimmed(std::string_view text);

/// As parse_number(), but the decimal mark may be a comma. What underflows is 0.
std::optional<double> parse_cell(std::string_view cell);
/// The quick way through a row: parses cells up to the first that is not a plain number from 0 up. Returns
/// how many.
Index parse_plain(std::span<const std::string_view> cells, char mark, double* values);
/// NA, NaN, #DIV/0! and the like: a number's place, without the number.
bool marks_missing(std::string_view cell);
/// Why parse_cell() refused it.
std::string why_no_number(std::string_view cell);

/// How far printing may have moved the sum of some cells. Programs print a fixed count of decimals or of
/// significant digits, and drop trailing zeros, so the longest cell tells the precision of all.
class PrintedRounding {
 public:
  void add(std::string_view cell);
  [[nodiscard]] double bound() const;

 private:
  int cells_ = 0, decimals_ = 0, digits_ = 0;
  double leading_places_ = 0;  ///< The sum of the place values of each cell's first digit.
};

/// The quick way to a lower bound on that, per cell: half a unit in the last decimal place of a line. 0
/// unless all cells but the first are plain decimals.
double half_last_place(std::span<const std::string_view> cells);

/// Watches a file's numbers for commas and points that may separate thousands.
class DecimalMarks {
 public:
  explicit DecimalMarks(char separator) : point_may_group_(separator == ';') {}
  void add(std::string_view cell, Index line);
  /// The decimal mark, once numbers that use it need not be added any more.
  [[nodiscard]] std::optional<char> settled() const;
  void check(const InputFile& file) const;

 private:
  struct Sighting {
    std::string_view cell;
    Index line = 0;
    bool always_like_thousands = true;
  };
  bool point_may_group_;
  Sighting comma_, point_;
};

}  // namespace pirp::io

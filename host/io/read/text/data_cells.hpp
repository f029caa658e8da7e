// What one cell of a table of data holds. Unlike a channel's, it may be negative, infinite, true or false.
#pragma once

#include <cmath>
#include <string_view>

#include "host/io/read/text/records.hpp"

namespace pirp::io {

struct Datum {
  enum Kind { kNumber, kTruth, kMissing, kWord };
  Kind kind;
  double value = NAN;  ///< Of a number or a truth.

  [[nodiscard]] bool has_value() const { return kind == kNumber || kind == kTruth; }
};

/// A fraction is a word here, since 120/80 and 3/2024 are as likely as 1/4.
Datum read_datum(std::string_view cell);
/// Whether a word is a number with something added, such as $5, 1,234.5, <0.1 or 5 mg. A date is not.
bool resembles_number(std::string_view word);

inline bool is_value(std::string_view cell) { return read_datum(cell).has_value(); }
inline bool is_text(std::string_view cell) { return read_datum(cell).kind == Datum::kWord; }
/// Text that may head a column, unlike ?, - and <0.1.
bool is_name(std::string_view cell);
/// A heading is likelier to be one word than a title or a note is.
inline bool is_one_word(std::string_view cell) { return cell.find_first_of(" \t;|") == cell.npos; }
bool has_value(const Record& record);
bool has_text(const Record& record);

}  // namespace pirp::io

#include "host/io/read/text/data_cells.hpp"

#include <algorithm>
#include <string>

#include "host/io/read/text/cells.hpp"

namespace pirp::io {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kMinusSign = "\u2212";

bool is_letter(char c) { return (c | ' ') >= 'a' && (c | ' ') <= 'z'; }
bool has_digit(std::string_view text) { return std::ranges::any_of(text, is_digit); }

/// Such as 31.12.2024, where 1.234.567 is a number.
bool is_dotted_date(std::string_view digits) {
  constexpr size_t kPointAndGroup = 4;
  return std::ranges::count(digits, '.') > 1 && digits.find(',') == digits.npos &&
         digits.size() - digits.rfind('.') != kPointAndGroup;
}

Datum read_keyword(std::string_view cell) {
  constexpr size_t kLongestKeyword = 9;  // Spares most words the comparisons.
  if (cell.size() <= kLongestKeyword) {
    if (is_one_of(cell, {"inf", "+inf", "infinity", "+infinity", "∞"})) return {Datum::kNumber, HUGE_VAL};
    if (is_one_of(cell, {"-inf", "-infinity", "-∞"})) return {Datum::kNumber, -HUGE_VAL};
    // A spreadsheet that saves decimal commas also translates these.
    if (is_one_of(cell, {"true", "wahr", "vrai", "verdadero", "vero"})) return {Datum::kTruth, 1};
    if (is_one_of(cell, {"false", "falsch", "faux", "falso"})) return {Datum::kTruth, 0};
  }
  return {cell.empty() || marks_missing(cell) ? Datum::kMissing : Datum::kWord};
}

}  // namespace

Datum read_datum(std::string_view cell) {
  if (cell.starts_with(kMinusSign)) return read_datum("-" + std::string(cell.substr(kMinusSign.size())));
  const auto value = cell.find('/') == cell.npos ? parse_cell(cell) : std::nullopt;
  return value ? Datum{Datum::kNumber, *value} : read_keyword(cell);
}

bool resembles_number(std::string_view word) {
  const size_t first = word.find_first_of(kDigits);
  if (first == word.npos || std::ranges::any_of(word.substr(0, first), is_letter)) return false;
  if (word[0] == '#') return false;
  word = word.substr(first, word.find_last_of(kDigits) + 1 - first);
  if (parse_cell(word)) return true;
  const size_t end = std::min(word.find_first_not_of("0123456789.,;|'_ \t\u00A0\u202F\u2019"), word.size());
  const std::string_view rest = word.substr(end);
  const bool is_exponent =
      rest.find_first_of("eEdD") == 0 && rest.find_first_not_of("+-0123456789", 1) == rest.npos;
  return !is_dotted_date(word.substr(0, end)) && (!has_digit(rest) || is_exponent);
}

bool is_name(std::string_view cell) {
  const auto is_letter_of_any_script = [](unsigned char c) { return is_letter(c) || c >= 0x80; };
  return is_text(cell) && std::ranges::any_of(cell, is_letter_of_any_script) && !resembles_number(cell);
}

bool has_value(const Record& record) { return std::ranges::any_of(record.cells, is_value); }
bool has_text(const Record& record) { return std::ranges::any_of(record.cells, is_text); }

}  // namespace pirp::io

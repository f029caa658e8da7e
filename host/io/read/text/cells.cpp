#include "host/io/read/text/cells.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <cmath>

#include "host/io/format/numbers.hpp"
#include "host/io/format/strings.hpp"
#include "host/io/read/input_file.hpp"

namespace pirp::io {

std::optional<double> parse_cell(std::string_view cell) {
  if (const auto value = parse_decimal(cell, '.')) return value;
  if (cell.ends_with(',')) return std::nullopt;  // As in "1, 0", where it separates.
  return parse_with_mark(cell, cell.find(',') == std::string_view::npos ? '.' : ',');
}

[[gnu::flatten]] Index parse_plain(Cells cells, char mark, double* values) {
  const fast_float::parse_options options(fast_float::chars_format::general, mark);
  Index count = 0;
  for (const auto cell : cells) {
    double& value = values[count];
    const auto [end, error] = fast_float::from_chars_advanced(cell.begin(), cell.end(), value, options);
    if (error != std::errc() || end != cell.end() || !(value >= 0 && value < HUGE_VAL)) break;
    ++count;
  }
  return count;
}

bool marks_missing(std::string_view cell) {
  if (cell.starts_with('#') && (cell.ends_with('!') || cell == "#NAME?"))
    return cell.find(' ') == std::string_view::npos;
  constexpr size_t kLongestMark = 4;  // Spares most cells the comparisons.
  constexpr std::string_view kSodium = "Na";
  return cell.size() <= kLongestMark && cell != kSodium &&
         is_one_of(cell, {"na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "inf", "-inf"});
}

std::string why_no_number(std::string_view cell) {
  if (cell.empty()) return "the value is missing";
  double value = 0;
  if (fast_float::from_chars(cell.begin(), cell.end(), value).ptr == cell.end() && std::isinf(value)) {
    return in_quotes(cell) + " is too large";
  }
  return in_quotes(cell) + " is not a number";
}

bool is_word(std::string_view cell) { return !cell.empty() && !parse_cell(cell) && !marks_missing(cell); }

bool is_code(std::string_view cell) {
  constexpr size_t kExactDigits = 15;
  const std::string_view digits = cell.substr(cell.starts_with('-') ? 1 : 0);
  return has_leading_zero(cell) || (digits.size() > kExactDigits && std::ranges::all_of(digits, is_digit));
}

bool is_one_of(std::string_view cell, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, lower_case(cell)) > 0;
}

std::string unescaped(std::string_view cell) {
  std::string text;
  for (size_t k = 0; k < cell.size(); k += cell.substr(k).starts_with("\"\"") ? 2 : 1) text += cell[k];
  return text;
}

std::string canonical(std::string_view cell) {
  const auto value = is_code(cell) ? std::nullopt : parse_cell(cell);
  return value && std::abs(*value) < kExactIntegers ? fmt::format("{}", *value + 0.0) : std::string(cell);
}

bool counts_from(Index first, Cells cells) {
  return std::ranges::all_of(cells, [&](std::string_view cell) { return cell == std::to_string(first++); });
}

}  // namespace pirp::io

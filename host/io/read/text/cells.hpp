// What one cell of a text table holds: a number, a mark for a missing one, or a word.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "pirp/matrix.hpp"

namespace pirp::io {

using Cells = std::span<const std::string_view>;

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// As parse_number(), but the decimal mark may be a comma. What underflows is 0.
std::optional<double> parse_cell(std::string_view cell);
/// The quick way through a row: parses cells up to the first that is not a plain number from 0 up. Returns
/// how many.
Index parse_plain(Cells cells, char mark, double* values);
/// NA, NaN, #DIV/0! and the like: a number's place, without the number.
bool marks_missing(std::string_view cell);
/// Why parse_cell() refused it.
std::string why_no_number(std::string_view cell);

/// Neither a number, nor a place for one.
bool is_word(std::string_view cell);
/// Such as the bits 01, which nobody writes for a count.
inline bool has_leading_zero(std::string_view cell) {
  return cell.size() > 1 && cell[0] == '0' && std::ranges::all_of(cell, is_digit);
}
/// Digits that a number would not keep apart: those with a leading zero, or a key too long for a double.
bool is_code(std::string_view cell);
/// Whether the cell is one of these lower-case words, in any case.
bool is_one_of(std::string_view cell, std::initializer_list<std::string_view> words);

/// The same text for cells that name the same thing, such as 1 and 1.0.
std::string canonical(std::string_view cell);
/// A cell's text, with doubled quotes made single.
std::string unescaped(std::string_view cell);
/// Whether the cells are the integers first, first + 1, ..., as pandas and R number rows and columns.
bool counts_from(Index first, Cells cells);
inline bool is_numbering(Cells cells) { return counts_from(0, cells) || counts_from(1, cells); }

}  // namespace pirp::io

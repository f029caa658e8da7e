#include "host/io/read/text/decimal_marks.hpp"

#include <algorithm>

#include "host/io/read/text/cells.hpp"

namespace pirp::io {
namespace {

/// Such as 1,234 or 12.500, with the mark at position `at`.
bool looks_like_thousands(std::string_view cell, size_t at) {
  constexpr size_t kGroup = 3;
  const std::string_view after = cell.substr(at + 1);
  return at >= 1 && at <= kGroup && cell[0] != '0' && after.size() == kGroup &&
         std::ranges::all_of(after, is_digit);
}

}  // namespace

void DecimalMarks::add(std::string_view cell, Index line) {
  const size_t at = std::ranges::find_if(cell, [](char c) { return c == ',' || c == '.'; }) - cell.begin();
  if (at == cell.size()) return;
  Sighting& seen = cell[at] == ',' ? comma_ : point_;
  if (seen.line == 0) seen = {cell, line};
  if (!seen.always_like_thousands) return;
  const size_t sign = cell.find_first_not_of("+-\u2212");
  seen.always_like_thousands = looks_like_thousands(cell.substr(sign), at - sign);
}

void DecimalMarks::merge(const DecimalMarks& other) {
  for (const auto mark : {&DecimalMarks::comma_, &DecimalMarks::point_}) {
    const Sighting& theirs = other.*mark;
    if ((this->*mark).line == 0 || !theirs.always_like_thousands) this->*mark = theirs;
  }
}

void DecimalMarks::learn_from(const DecimalMarks& of_file) {
  // Where both marks show decimals, neither says what the other columns mean.
  if (!of_file.is_decimal('.')) comma_.always_like_thousands &= of_file.comma_.always_like_thousands;
  if (!of_file.is_decimal(',')) point_.always_like_thousands &= of_file.point_.always_like_thousands;
  point_may_group_ = point_may_group_ || of_file.is_decimal(',');
}

std::optional<char> DecimalMarks::settled() const {
  if (comma_.line != 0) return comma_.always_like_thousands ? std::nullopt : std::optional(',');
  return point_may_group_ && point_.always_like_thousands ? std::nullopt : std::optional('.');
}

void DecimalMarks::check(const InputFile& file) const {
  const auto doubt = [&](const Sighting& seen, std::string_view mark) {
    if (seen.line == 0 || !seen.always_like_thousands) return;
    file.fail(
        "line {}: the {} in {} could mark decimals or thousands. Save the numbers without thousands "
        "separators, or with another count of decimals",
        seen.line, mark, in_quotes(seen.cell));
  };
  doubt(comma_, "comma");
  if (point_may_group_ || comma_.line != 0) doubt(point_, "point");
}

}  // namespace pirp::io

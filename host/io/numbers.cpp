#include "host/io/numbers.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "pirp/io.hpp"

namespace pirp::io {
namespace {

constexpr auto kNowhere = std::string_view::npos;

constexpr auto is_digit = [](char c) { return c >= '0' && c <= '9'; };

std::optional<double> parse_decimal(std::string_view text, char mark) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = fast_float::from_chars_advanced(
      text.begin(), text.end(), value, fast_float::parse_options(fast_float::chars_format::general, mark));
  if (error == std::errc::invalid_argument || end != text.end() || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::optional<double> parse_with_mark(std::string_view text, char mark) {
  if (const auto value = parse_decimal(text, mark)) return value;
  if (text.ends_with('%')) {
    // Moving the exponent rounds once, so that 7% is exactly the double 0.07.
    const std::string digits(trimmed(text.substr(0, text.size() - 1)));
    if (const auto value = parse_decimal(digits + "e-2", mark)) return value;
    const auto percent = parse_decimal(digits, mark);
    return percent ? std::optional(*percent / 100) : std::nullopt;
  }
  const size_t slash = text.find('/');
  if (slash == kNowhere) return std::nullopt;
  const auto top = parse_decimal(trimmed(text.substr(0, slash)), mark);
  const auto bottom = parse_decimal(trimmed(text.substr(slash + 1)), mark);
  if (!top || !bottom || *bottom == 0 || !std::isfinite(*top / *bottom)) return std::nullopt;
  return *top / *bottom;
}

struct Precision {
  Index digits, decimals;  ///< Significant digits, or -1 for a fraction, which is exact.
};

Precision precision_of(std::string_view cell) {
  const char *at = cell.begin(), *end = cell.end();
  const auto skip = [&](auto wanted) {
    const char* from = at;
    while (at != end && wanted(*at)) ++at;
    return at - from;
  };
  const auto is_zero = [](char c) { return c == '0'; };
  skip([](char c) { return c == '+' || c == '-' || c == '0'; });
  Index digits = skip(is_digit), decimals = 0;
  if (at != end && (*at == '.' || *at == ',')) {
    const char* first_decimal = ++at;
    const Index zeros = digits == 0 ? skip(is_zero) : 0;
    skip(is_digit);
    decimals = at - first_decimal;
    digits += decimals - zeros;
  }
  if (at == end) return {digits, decimals};
  if (cell.find('/') != kNowhere) return {-1, 0};
  int exponent = 0;
  if (skip([](char c) { return c == 'e' || c == 'E' || c == '+'; }) > 0) std::from_chars(at, end, exponent);
  return {digits, decimals + (cell.ends_with('%') ? 2 : 0) - exponent};
}

double power_of_ten(Index exponent) {
  constexpr Index kSmallest = -40, kLargest = 1;  // Nothing beyond them matters to a sum near 1.
  static const auto powers = [] {
    std::array<double, kLargest - kSmallest + 1> table{};
    for (Index k = kSmallest; k <= kLargest; ++k) table[k - kSmallest] = std::pow(10.0, k);
    return table;
  }();
  return powers[std::clamp(exponent, kSmallest, kLargest) - kSmallest];
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  for (size_t before = 0; before != text.size();) {
    before = text.size();
    if (text.empty() || (text.front() > ' ' && text.back() > ' ')) break;
    for (const std::string_view blank : {" ", "\t", "\x1A", "\u00A0", "\u202F"}) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

std::optional<double> parse_cell(std::string_view cell) {
  if (const auto value = parse_decimal(cell, '.')) return value;
  if (cell.ends_with(',')) return std::nullopt;  // As in "1, 0", where it separates.
  return parse_with_mark(cell, cell.find(',') == kNowhere ? '.' : ',');
}

[[gnu::flatten]] Index parse_plain(std::span<const std::string_view> cells, char mark, double* values) {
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
  if (cell.starts_with('#') && (cell.ends_with('!') || cell == "#NAME?")) return cell.find(' ') == kNowhere;
  constexpr std::array kWords = {"na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "inf", "-inf"};
  return cell.size() <= 4 && std::ranges::count(kWords, lower_case(cell)) > 0;
}

std::string why_no_number(std::string_view cell) {
  if (cell.empty()) return "the value is missing";
  double value = 0;
  if (fast_float::from_chars(cell.begin(), cell.end(), value).ptr == cell.end() && std::isinf(value)) {
    return in_quotes(cell) + " is too large";
  }
  return in_quotes(cell) + " is not a number";
}

void PrintedRounding::add(std::string_view cell) {
  const auto [digits, decimals] = precision_of(cell);
  if (digits < 0) return;
  ++cells_;
  decimals_ = std::max<Index>(decimals_, std::min<Index>(decimals, 400));
  digits_ = std::max<Index>(digits_, std::min<Index>(digits, 400));
  if (digits > 0) leading_places_ += power_of_ten(digits - decimals - 1);
}

double PrintedRounding::bound() const {
  if (decimals_ == 0) return 0;
  const double printing =
      std::max(cells_ * power_of_ten(-decimals_), leading_places_ * power_of_ten(1 - digits_)) / 2;
  using Single = std::numeric_limits<float>;
  return printing + (digits_ <= Single::max_digits10 ? Single::epsilon() * (2 + std::sqrt(cells_)) : 0);
}

double half_last_place(std::span<const std::string_view> cells) {
  if (cells.size() < 2) return 0;
  const std::string_view rest(cells[1].begin(), cells.back().end());
  for (const char c : {'e', 'E', '/', '%'}) {
    if (rest.find(c) != kNowhere) return 0;
  }
  const auto longest = std::ranges::max(cells.subspan(1), {}, [](auto cell) { return cell.size(); });
  const Precision first = precision_of(cells[0]), other = precision_of(longest);
  return other.decimals > 0 && first.digits >= 0 ? power_of_ten(-std::max(first.decimals, other.decimals)) / 2
                                                 : 0;
}

void DecimalMarks::add(std::string_view cell, Index line) {
  const size_t at = std::ranges::find_if(cell, [](char c) { return c == ',' || c == '.'; }) - cell.begin();
  if (at == cell.size()) return;
  Sighting& seen = cell[at] == ',' ? comma_ : point_;
  if (seen.line == 0) seen = {cell, line};
  seen.always_like_thousands = seen.always_like_thousands && at >= 1 && at <= 3 && cell[0] != '0' &&
                               cell.size() == at + 4 && std::ranges::all_of(cell.substr(at + 1), is_digit);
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

std::optional<double> pirp::parse_number(std::string_view text) {
  return io::parse_with_mark(io::trimmed(text), '.');
}

std::optional<std::int64_t> pirp::parse_bytes(std::string_view text) {
  const std::string lower = io::lower_case(io::trimmed(text));
  std::string_view digits = lower;
  if (digits.ends_with('b')) digits.remove_suffix(digits.ends_with("ib") ? 2 : 1);
  const size_t unit = digits.empty() ? io::kNowhere : std::string_view("kmgt").find(digits.back());
  if (unit != io::kNowhere) digits.remove_suffix(1);
  const double bytes =
      std::ldexp(parse_number(digits).value_or(0), unit == io::kNowhere ? 0 : 10 * (unit + 1));
  return bytes >= 1 && bytes < 0x1p62 ? std::optional<std::int64_t>(bytes) : std::nullopt;
}

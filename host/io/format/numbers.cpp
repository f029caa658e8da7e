#include "host/io/format/numbers.hpp"

#include <fast_float/fast_float.h>

#include <cmath>

#include "host/io/format/strings.hpp"
#include "pirp/io.hpp"

namespace pirp::io {
namespace {

/// `digits` is what precedes the % sign.
std::optional<double> parse_percentage(std::string_view digits, char mark) {
  // Moving the exponent rounds once, so that 7% is exactly the double 0.07.
  if (const auto value = parse_decimal(std::string(digits) + "e-2", mark)) return value;
  const auto percent = parse_decimal(digits, mark);
  return percent ? std::optional(*percent / 100) : std::nullopt;
}

/// Such as 9.0D-01. Without its mark, 1d5 is likelier a name.
std::optional<double> parse_fortran(std::string_view text, char mark) {
  const size_t exponent = text.find_first_of("dD");
  if (exponent == std::string_view::npos || text.find(mark) > exponent) return std::nullopt;
  return parse_decimal(std::string(text).replace(exponent, 1, "e"), mark);
}

std::optional<double> parse_fraction(std::string_view text, char mark) {
  const size_t slash = text.find('/');
  if (slash == std::string_view::npos) return std::nullopt;
  const auto top = parse_decimal(trimmed(text.substr(0, slash)), mark);
  const auto bottom = parse_decimal(trimmed(text.substr(slash + 1)), mark);
  if (!top || !bottom || *bottom == 0 || !std::isfinite(*top / *bottom)) return std::nullopt;
  return *top / *bottom;
}

}  // namespace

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
  if (text.ends_with('%')) return parse_percentage(trimmed(text.substr(0, text.size() - 1)), mark);
  if (const auto value = parse_fortran(text, mark)) return value;
  return parse_fraction(text, mark);
}

}  // namespace pirp::io

namespace pirp {

std::optional<double> parse_number(std::string_view text) {
  return io::parse_with_mark(io::trimmed(text), '.');
}

std::optional<std::int64_t> parse_bytes(std::string_view text) {
  constexpr std::string_view kUnits = "kmgt";
  constexpr int kBitsPerUnit = 10;
  constexpr double kMostBytes = 0x1p62;  // Fits a signed 64-bit count, with room to add to it.
  const std::string lower = io::lower_case(io::trimmed(text));
  std::string_view digits = lower;
  if (digits.ends_with('b')) digits.remove_suffix(digits.ends_with("ib") ? 2 : 1);
  int exponent = 0;
  if (const size_t unit = digits.empty() ? kUnits.npos : kUnits.find(digits.back()); unit != kUnits.npos) {
    exponent = kBitsPerUnit * (unit + 1);
    digits.remove_suffix(1);
  }
  const double bytes = std::ldexp(parse_number(digits).value_or(0), exponent);
  return bytes >= 1 && bytes < kMostBytes ? std::optional<std::int64_t>(bytes) : std::nullopt;
}

}  // namespace pirp

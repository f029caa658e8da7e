#include "host/io/read/text/printed_rounding.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "host/io/read/row_sums.hpp"

namespace pirp::io {
namespace {

/// More digits than this are beyond any double. The cap keeps a count within an int.
constexpr Index kMostDigits = 400;

struct Precision {
  Index digits;  ///< Significant ones, or -1 for a fraction, which is exact.
  Index decimals;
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
  if (cell.find('/') != std::string_view::npos) return {-1, 0};
  int exponent = 0;
  if (skip([](char c) { return c == 'e' || c == 'E' || c == 'd' || c == 'D' || c == '+'; }) > 0)
    std::from_chars(at, end, exponent);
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

void PrintedRounding::add(std::string_view cell) {
  const auto [digits, decimals] = precision_of(cell);
  if (digits < 0) return;
  ++cells_;
  decimals_ = std::max<Index>(decimals_, std::min<Index>(decimals, kMostDigits));
  digits_ = std::max<Index>(digits_, std::min<Index>(digits, kMostDigits));
  if (digits > 0) leading_places_ += power_of_ten(digits - decimals - 1);
}

double PrintedRounding::bound() const {
  if (decimals_ == 0) return 0;
  const double printing =
      std::max(cells_ * power_of_ten(-decimals_), leading_places_ * power_of_ten(1 - digits_)) / 2;
  const bool may_be_floats = digits_ <= std::numeric_limits<float>::max_digits10;
  return printing + (may_be_floats ? single_precision_miss(cells_) : 0);
}

std::vector<double> bounds_of(const std::vector<PrintedRounding>& rows) {
  std::vector<double> bounds(rows.size());
  std::ranges::transform(rows, bounds.begin(), &PrintedRounding::bound);
  return bounds;
}

double half_last_place(Cells cells) {
  if (cells.size() < 2) return 0;
  const std::string_view rest(cells[1].begin(), cells.back().end());
  for (const char c : {'e', 'E', '/', '%'}) {
    if (rest.find(c) != std::string_view::npos) return 0;
  }
  const auto longest = std::ranges::max(cells.subspan(1), {}, [](auto cell) { return cell.size(); });
  const Precision first = precision_of(cells[0]), other = precision_of(longest);
  return other.decimals > 0 && first.digits >= 0 ? power_of_ten(-std::max(first.decimals, other.decimals)) / 2
                                                 : 0;
}

}  // namespace pirp::io

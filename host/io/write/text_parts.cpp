#include "host/io/write/text_parts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "host/io/write/whole_numbers.hpp"

namespace pirp::io {

std::string with_digits(double value, int digits) {
  return std::isnan(value) ? "" : fmt::format("{:.{}g}", value + 0.0, digits);
}

std::string as_setting(double value, int digits) {
  const std::optional<Index> whole = as_whole(value);
  return whole ? std::to_string(*whole) : with_digits(value, digits);
}

std::string with_decimals(double value, int places) {
  if (std::isnan(value)) return "";
  constexpr double kSmallestFixed = 1e-3;  // Below it, leading zeros would take the place of digits.
  const bool tiny = value != 0 && std::abs(value) < kSmallestFixed;
  return tiny ? fmt::format("{:.{}e}", value, places - 3) : fmt::format("{:.{}f}", value + 0.0, places);
}

std::string bar(double share) {
  constexpr std::array kEighths = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  constexpr int kWidth = 24;
  constexpr double kSlack = 1e-3;  // Weights that are equal but for rounding get equal bars.
  const int eighths = share > 0 ? std::ceil(std::min(share, 1.0) * kWidth * 8 - kSlack) : 0;
  std::string text;
  for (int k = 0; k < eighths / 8; ++k) text += "█";
  return text + kEighths[eighths % 8];
}

void add_member(TextTable& table, std::optional<Index> n, const Named<double>& given) {
  table.next_row();
  if (n) table.set("n", std::to_string(*n));
  for (const auto& [name, value] : given) table.set(name, as_setting(value, 8));
}

void add_information(TextTable& table, double nats, std::optional<double> standard_error) {
  constexpr double kMostDecimals = 8;
  // An estimate gets the first two digits of its error.
  const auto decimals = static_cast<int>(
      standard_error > 0 ? std::clamp(1 - std::floor(std::log10(*standard_error)), 2.0, kMostDecimals)
                         : kMostDecimals);
  table.set("nats", with_decimals(nats, decimals));
  table.set("bits", with_decimals(nats / std::numbers::ln2, decimals));
}

void add_point(TextTable& table, const Coordinates& points, Index k) {
  table.next_row();
  for (const auto& [name, values] : points) table.set(name, as_setting(values[k], 6));
}

std::vector<Index> spread(Index count, Index most) {
  std::vector<Index> picked(std::min(count, most));
  for (Index k = 1; k < std::ssize(picked); ++k) picked[k] = k * (count - 1) / (std::ssize(picked) - 1);
  return picked;
}

std::string abridged(Index shown, Index count, std::string_view what) {
  return shown < count
             ? fmt::format("  ({} of {} {}; the JSON result and the exports give all)\n", shown, count, what)
             : "";
}

}  // namespace pirp::io

// Which of a report's numbers are written as whole numbers.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "pirp/matrix.hpp"

namespace pirp::io {

inline std::optional<Index> as_whole(double value) {
  constexpr double kLargestExact = 0x1p53;
  if (value != std::floor(value) || std::abs(value) > kLargestExact) return {};
  return static_cast<Index>(value);
}

/// Whether it is one of Report::integers, or a component of one.
inline bool is_among(std::span<const std::string> integers, std::string_view name) {
  return std::ranges::count(integers, name.substr(0, name.find('['))) > 0;
}

}  // namespace pirp::io

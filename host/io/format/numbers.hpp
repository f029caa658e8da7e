// Numbers as people type them. `mark` is the decimal mark. What underflows is 0.
#pragma once

#include <optional>
#include <string_view>

namespace pirp::io {

/// Such as 0.25 or 2.5e-1. Empty unless all of `text` is one, and it is finite.
std::optional<double> parse_decimal(std::string_view text, char mark);
/// A decimal, a percentage or a fraction.
std::optional<double> parse_with_mark(std::string_view text, char mark);

}  // namespace pirp::io

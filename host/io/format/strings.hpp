// Small operations on UTF-8 text, which no locale affects.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace pirp::io {

/// Without blanks at either end, no-break spaces included.
std::string_view trimmed(std::string_view text);
/// Changes only ASCII letters.
std::string lower_case(std::string_view text);
/// Empty if it is not UTF-8.
std::optional<std::wstring> decode_utf8(std::string_view text);

/// With '?' for each control character that is not among `kept`.
std::string without_controls(std::string text, std::string_view kept = "");
/// Valid UTF-8 as it is, and other text with '?' for each byte beyond ASCII.
std::string as_valid_utf8(std::string text);

/// The user's text in quotes, cut short and without control characters.
std::string in_quotes(std::string_view text);

/// Such as "1 row" and "2 rows". `plural` is for those that take more than an s.
std::string counted(std::int64_t count, std::string_view noun, std::string_view plural = "");

}  // namespace pirp::io

#include "host/io/format/strings.hpp"

#include <fmt/core.h>

#include <iconv.h>

#include <algorithm>
#include <functional>

namespace pirp::io {
namespace {

bool is_ascii(unsigned char byte) { return byte < 0x80; }
bool is_control(unsigned char byte) { return byte < ' ' || byte == 0x7F; }

}  // namespace

std::string_view trimmed(std::string_view text) {
  for (size_t before = 0; before != text.size();) {
    before = text.size();
    if (text.empty() || (text.front() > ' ' && text.back() > ' ')) break;
    // 0x1A ends a file under DOS.
    for (const std::string_view blank : {" ", "\t", "\x1A", "\u00A0", "\u202F"}) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
  return lower;
}

std::optional<std::wstring> decode_utf8(std::string_view text) {
  if (std::ranges::all_of(text, is_ascii)) return std::wstring(text.begin(), text.end());
  std::wstring decoded(text.size(), L'\0');
  char* from = const_cast<char*>(text.data());
  char* to = reinterpret_cast<char*>(decoded.data());
  size_t left = text.size();
  size_t room = decoded.size() * sizeof(wchar_t);
  iconv_t decoder = iconv_open("WCHAR_T", "UTF-8");
  iconv(decoder, &from, &left, &to, &room);
  iconv_close(decoder);
  decoded.resize(decoded.size() - room / sizeof(wchar_t));
  return left == 0 ? std::optional(decoded) : std::nullopt;
}

std::string without_controls(std::string text, std::string_view kept) {
  const auto is_unwanted = [&](char c) { return is_control(c) && kept.find(c) == std::string_view::npos; };
  std::ranges::replace_if(text, is_unwanted, '?');
  return text;
}

std::string as_valid_utf8(std::string text) {
  if (!decode_utf8(text)) std::ranges::replace_if(text, std::not_fn(is_ascii), '?');
  return text;
}

std::string in_quotes(std::string_view text) {
  constexpr size_t kLongest = 40;
  const std::string shown = as_valid_utf8(std::string(text.substr(0, kLongest)));
  return fmt::format("\"{}{}\"", without_controls(shown), text.size() > kLongest ? "..." : "");
}

std::string counted(std::int64_t count, std::string_view noun, std::string_view plural) {
  if (count != 1 && !plural.empty()) return fmt::format("{} {}", count, plural);
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace pirp::io

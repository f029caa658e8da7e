#include "host/io/read/text/left_out.hpp"

#include <fmt/format.h>

namespace pirp::io {

std::string numbered(std::string_view noun, const std::vector<Index>& ascending) {
  constexpr size_t kMostItems = 8;
  if (ascending.empty()) return "";
  std::vector<std::string> items;
  size_t first = 0;
  for (size_t last = 0; first < ascending.size() && items.size() < kMostItems; first = ++last) {
    while (last + 1 < ascending.size() && ascending[last + 1] == ascending[last] + 1) ++last;
    if (last == first + 1) last = first;
    items.push_back(last == first ? fmt::format("{}", ascending[first])
                                  : fmt::format("{} to {}", ascending[first], ascending[last]));
  }
  if (first < ascending.size()) items.push_back(fmt::format("{} more", ascending.size() - first));
  return fmt::format("{}{} {}{}{}", noun, ascending.size() > 1 ? "s" : "",
                     fmt::join(items.begin(), items.end() - 1, ", "), items.size() > 1 ? " and " : "",
                     items.back());
}

std::string left_out(std::vector<std::string> parts) {
  std::erase(parts, "");
  return parts.empty() ? "" : fmt::format("Left out: {}.", fmt::join(parts, "; "));
}

}  // namespace pirp::io

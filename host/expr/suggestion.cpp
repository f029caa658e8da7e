#include "host/expr/suggestion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace pirp::expr {
namespace {

/// Levenshtein's distance, with no regard to letter case.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t changed = diagonal + ((letter | 0x20) == (b[j - 1] | 0x20) ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({changed, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string suggestion(std::string_view word, const std::vector<std::string>& choices) {
  std::vector<std::string> words;
  std::ranges::copy_if(choices, std::back_inserter(words), [](const std::string& choice) {
    return choice.find_first_of("+-*/^<>=&|[@") != 0 && choice != "!=";
  });
  if (words.empty()) return "";
  const auto distance = [&](const std::string& choice) { return edit_distance(word.substr(0, 64), choice); };
  const std::string& nearest = *std::ranges::min_element(words, {}, distance);
  if (2 * distance(nearest) <= word.size()) return fmt::format("; did you mean \"{}\"?", nearest);
  constexpr std::size_t kMostListed =
      120;  // All the laws and functions, but not the components of a long vector.
  if (words.size() > kMostListed) return "";
  return fmt::format("; the choices are {}", fmt::join(words, ", "));
}

}  // namespace pirp::expr

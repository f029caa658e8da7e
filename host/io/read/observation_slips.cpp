#include "host/io/read/observation_slips.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "host/io/read/totals.hpp"

namespace pirp::io {
namespace {

[[noreturn]] void refuse_both(const InputFile& file, const Column& column, std::string_view first,
                              std::string_view second) {
  file.fail("{} has both {} and {}. Spell them alike, or if they differ, pass `categories` with the column",
            title_of(column), in_quotes(first), in_quotes(second));
}

void refuse_two_spellings(const InputFile& file, const Column& column, std::span<const std::string> names) {
  constexpr size_t kShortestWord = 2;  // The letters a and A may well be two symbols.
  std::unordered_map<std::string, std::string_view> spellings;
  for (const std::string& name : names) {
    const std::string plain = lower_case(name.substr(0, name.find_last_not_of('.') + 1));
    const auto [known, is_new] = spellings.emplace(plain, name);
    if (!is_new && plain.size() >= kShortestWord) refuse_both(file, column, known->second, name);
  }
}

/// The names that stand in one row only, if that is unusual in this column.
std::vector<std::string_view> lone_names(const ObservedColumn& column) {
  constexpr size_t kRowsPerName = 4;
  if (column.values.size() < kRowsPerName * column.categories.size()) return {};
  std::vector<Index> rows(column.categories.size());
  for (const double place : column.values) {
    if (!std::isnan(place)) ++rows[static_cast<size_t>(place)];
  }
  std::vector<std::string_view> lone;
  for (size_t k = 0; k < rows.size(); ++k) {
    if (rows[k] == 1) lone.emplace_back(column.categories[k]);
  }
  return lone;
}

/// Among numbers that repeat, words that do not are slips, units or summaries.
void refuse_stray_word(const InputFile& file, const Column& column, const ObservedColumn& categories) {
  if (std::ranges::count_if(lone_names(categories), is_text) <
      std::ranges::count_if(categories.categories, is_text))
    return;
  const Column::Cell& word = column.first[Datum::kWord];
  file.fail("line {}, {}: {} is a lone word among numbers. Mend it, or pass `categories` with the column",
            word.line, title_of(column), in_quotes(word.text));
}

}  // namespace

void refuse_misspelt(const InputFile& file, const Column& column, const ObservedColumn& categories) {
  refuse_two_spellings(file, column, categories.categories);
  const bool has_words_and_numbers = column.has(Datum::kWord) && !column.values.empty();
  if (!has_words_and_numbers) return;
  refuse_stray_word(file, column, categories);
  if (!column.has_codes) refuse_equal_numbers(file, column, categories.categories);
}

void refuse_equal_numbers(const InputFile& file, const Column& column, std::span<const std::string> names) {
  std::unordered_map<double, std::string_view> spellings;
  for (const std::string& name : names) {
    const Datum datum = read_datum(name);
    if (datum.kind != Datum::kNumber) continue;
    const auto [known, is_new] = spellings.emplace(datum.value, name);
    if (!is_new) refuse_both(file, column, known->second, name);
  }
}

void refuse_summary(const InputFile& file, const Column& column, const ObservedColumn& input) {
  for (const std::string_view name : lone_names(input)) {
    if (!names_total(name) && !is_one_of(name, {"average", "mean", "median"})) continue;
    file.fail(
        "{} has one row {}, which may summarise the others. Remove it, or pass `categories` with the column",
        title_of(column), in_quotes(name));
  }
}

}  // namespace pirp::io

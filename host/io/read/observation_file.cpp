// A text table with a line for each observation.
#include <algorithm>
#include <charconv>
#include <numeric>
#include <unordered_map>

#include "host/io/read/column_table.hpp"
#include "host/io/read/text/left_out.hpp"
#include "host/io/read/totals.hpp"
#include "pirp/observations.hpp"

namespace pirp::io {
namespace {

using Columns = std::vector<const Column*>;

class ObservationReader {
 public:
  ObservationReader(const std::string& path, const ObservationOptions& options)
      : options_(options),
        table_(InputFile::open(path, options.interrupt), {options.header, HeaderChoice::kByOption}) {}

  Observations read() {
    const Columns input = take(options_.input), given = take(options_.given);
    const Columns count =
        take(options_.count.empty() ? std::span<const std::string>() : std::span(&options_.count, 1));
    const Columns output = options_.output.empty() ? take_sole_remaining() : take(options_.output);
    categories_ = find(options_.categories);
    if (input.empty())
      table_.file().fail("a list of observations needs `input`, with the column that holds it");
    if (count.size() > 1) table_.file().fail("`count` takes one column");
    for (const Column* column : categories_) {
      if (std::ranges::count(used_, column) == 0)
        table_.file().fail("{} is under `categories`, but not under `output`", title_of(*column));
    }

    Observations list{.name = table_.file().name,
                      .read = left_out({numbered("line", table_.skipped_lines()), unused_columns()})};
    for (const Column* column : input) list.input.push_back(as_categories(*column));
    for (const Column* column : given) list.given.push_back(as_categories(*column));
    for (const Column* column : output)
      list.output.push_back(is_as_written(*column) || holds_only_text(*column) ? as_categories(*column)
                                                                               : as_numbers(*column));
    if (!count.empty()) list.count = counts_in(*count[0]);
    refuse_total_row(list);
    return list;
  }

 private:
  static std::string name_of(const Column& column) {
    return column.name.empty() ? fmt::format("column {}", column.number) : column.name;
  }

  [[nodiscard]] bool is_heading(std::string_view key) const {
    return std::ranges::any_of(
        table_.columns(), [&](const Column& column) { return lower_case(column.name) == lower_case(key); });
  }

  void find_each(std::string_view keys, Columns& into) const {
    keys = trimmed(keys);
    const bool is_name = !keys.empty() && is_heading(keys);
    if (const size_t comma = keys.find(','); comma != keys.npos && !is_name) {
      find_each(keys.substr(0, comma), into);
      return find_each(keys.substr(comma + 1), into);
    }
    Index number = 0;
    const auto [end, error] = std::from_chars(keys.begin(), keys.end(), number);
    const bool is_number = !is_name && error == std::errc() && end == keys.end();
    into.push_back(&table_.find(is_number ? ColumnKey(number) : ColumnKey(std::string(keys))));
  }

  [[nodiscard]] Columns find(std::span<const std::string> keys) const {
    Columns found;
    for (const std::string& key : keys) find_each(key, found);
    return found;
  }

  Columns take(std::span<const std::string> keys) {
    Columns found = find(keys);
    for (const Column* column : found) {
      if (std::ranges::count(used_, column) > 0)
        table_.file().fail("{} is asked for twice", title_of(*column));
      used_.push_back(column);
    }
    return found;
  }

  [[nodiscard]] Columns remaining() const {
    Columns rest;
    for (const Column& column : table_.columns()) {
      if (column.kind != Column::Kind::kMargin && std::ranges::count(used_, &column) == 0)
        rest.push_back(&column);
    }
    return rest;
  }

  Columns take_sole_remaining() {
    Columns rest = remaining();
    std::erase_if(rest, [](const Column* column) { return column->kind == Column::Kind::kRowNames; });
    if (rest.size() != 1 && !used_.empty())
      table_.file().fail("{} columns are left, so pass `output` with those that were measured", rest.size());
    used_.insert(used_.end(), rest.begin(), rest.end());
    return rest;
  }

  [[nodiscard]] std::string unused_columns() const {
    std::vector<Index> numbers;
    for (const Column* column : remaining()) numbers.push_back(column->number);
    return numbers.size() == 1 ? title_of(*remaining()[0]) : numbered("column", numbers);
  }

  /// Words that resemble numbers, such as "5 ms", would lose their order in silence.
  static bool holds_only_text(const Column& column) {
    return column.has(Datum::kWord) ? column.values.empty() && column.plain_word_lead > 0
                                    : !column.has(Datum::kNumber);
  }

  [[nodiscard]] ObservedColumn as_categories(const Column& column) const {
    auto [names, places] = table_.categories(column);
    for (const std::string& name : names) {
      if (!decode_utf8(name))
        table_.file().fail("{} in {} is not UTF-8 text. Save the file as \"CSV UTF-8\"", in_quotes(name),
                           title_of(column));
    }
    if (!is_as_written(column)) {
      refuse_two_spellings(column, names);
      refuse_stray_word(column, names, places);
    }
    return {name_of(column), std::move(places), std::move(names)};
  }

  [[nodiscard]] bool is_as_written(const Column& column) const {
    return std::ranges::count(categories_, &column) > 0;
  }

  void refuse_two_spellings(const Column& column, const std::vector<std::string>& names) const {
    constexpr size_t kShortestWord = 2;  // The letters a and A may well be two symbols.
    std::unordered_map<std::string, std::string_view> spellings;
    for (const std::string& name : names) {
      const std::string plain = lower_case(name.substr(0, name.find_last_not_of('.') + 1));
      const auto [known, is_new] = spellings.emplace(plain, name);
      if (is_new || plain.size() < kShortestWord) continue;
      table_.file().fail(
          "{} has both {} and {}. Spell them alike, or if they differ, pass `categories` with the column",
          title_of(column), in_quotes(known->second), in_quotes(name));
    }
  }

  /// Among numbers that repeat, a word that stands once is a slip, or a line of units.
  void refuse_stray_word(const Column& column, const std::vector<std::string>& names,
                         const std::vector<double>& places) const {
    constexpr size_t kRowsPerName = 4;
    if (!column.has(Datum::kWord) || column.values.empty() || places.size() < kRowsPerName * names.size())
      return;
    const auto word = std::ranges::find_if(names, is_text);
    if (std::ranges::count_if(names, is_text) > 1 ||
        std::ranges::count(places, static_cast<double>(word - names.begin())) > 1)
      return;
    table_.file().fail(
        "line {}, {}: {} is the only word among numbers. Mend it, or pass `categories` with the column",
        column.first[Datum::kWord].line, title_of(column), in_quotes(*word));
  }

  void refuse_total_row(const Observations& list) const {
    const ObservedColumn& input = list.input[0];
    if (list.count.empty() || std::isnan(input.values.back())) return;
    const std::string& name = input.categories[static_cast<size_t>(input.values.back())];
    const auto is_missing = [](const ObservedColumn& output) { return std::isnan(output.values.back()); };
    if (names_total(name) && std::ranges::none_of(list.output, is_missing) &&
        std::reduce(list.count.begin(), list.count.end() - 1) == list.count.back())
      table_.file().fail("the last row, {}, holds the sum of the counts. Remove it", in_quotes(name));
  }

  [[nodiscard]] ObservedColumn as_numbers(const Column& column) const {
    return {name_of(column),
            table_.numbers(column, ". Mend it, or if the column holds names, pass `categories`",
                           ColumnTable::Missing::kAsNan)};
  }

  [[nodiscard]] std::vector<double> counts_in(const Column& column) const {
    std::vector<double> counts = table_.numbers(column, "", ColumnTable::Missing::kAsNan);
    if (counts.empty()) table_.file().fail("{} is empty", title_of(column));
    return counts;
  }

  const ObservationOptions& options_;
  ColumnTable table_;
  Columns used_, categories_;
};

}  // namespace
}  // namespace pirp::io

namespace pirp {

Observations read_observations(const std::string& path, const ObservationOptions& options) {
  return io::ObservationReader(path, options).read();
}

}  // namespace pirp

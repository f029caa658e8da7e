// A text table with a line for each observation.
#include <algorithm>
#include <charconv>
#include <tuple>

#include "host/io/read/column_table.hpp"
#include "host/io/read/observation_slips.hpp"
#include "host/io/read/text/left_out.hpp"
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
        table_.file().fail("{} is under `categories`, but not under `input`, `output` or `given`",
                           title_of(*column));
    }

    Observations list{.name = table_.file().name,
                      .read = left_out({numbered("line", table_.skipped_lines()), unused_columns()})};
    for (const Column* column : input) list.input.push_back(as_categories(*column));
    for (const Column* column : given) list.given.push_back(as_categories(*column));
    for (const Column* column : output)
      list.output.push_back(is_as_written(*column) || holds_only_text(*column) ? as_categories(*column)
                                                                               : as_numbers(*column));
    if (!count.empty()) list.count = counts_in(*count[0]);
    for (size_t k = 0; k < input.size(); ++k) {
      if (!is_as_written(*input[k])) refuse_summary(table_.file(), *input[k], list.input[k]);
    }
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
    auto [names, places] = table_.categories(
        column, is_as_written(column) ? ColumnTable::Spelling::kAsWritten : ColumnTable::Spelling::kByValue);
    for (const std::string& name : names) {
      if (!decode_utf8(name))
        table_.file().fail("{} in {} is not UTF-8 text. Save the file as \"CSV UTF-8\"", in_quotes(name),
                           title_of(column));
    }
    ObservedColumn observed{name_of(column), std::move(places), std::move(names)};
    if (!is_as_written(column)) refuse_misspelt(table_.file(), column, observed);
    return observed;
  }

  [[nodiscard]] bool is_as_written(const Column& column) const {
    return std::ranges::count(categories_, &column) > 0;
  }

  [[nodiscard]] ObservedColumn as_numbers(const Column& column) const {
    const std::vector<double>& numbers = table_.numbers(
        column, ". Mend it, or if the column holds names, pass `categories`", ColumnTable::Missing::kAsNan);
    if (column.has_codes) refuse_equal_numbers(table_.file(), column, table_.categories(column).names);
    return {name_of(column), numbers};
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

// Files with one value per row or column of a channel: costs and groups.
#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>

#include "host/io/npy.hpp"
#include "host/io/numbers.hpp"
#include "host/io/table_start.hpp"
#include "pirp/io.hpp"

namespace pirp::io {
namespace {

struct Wanted {
  std::string_view values, per;  ///< Such as "costs" and "row".
  bool numeric;
  Index count;
  const std::vector<std::string>& labels;
};

struct Item {
  std::string_view key, value;
  Index line;
};

void check_count(const InputFile& file, Index count, const Wanted& wanted) {
  if (count != wanted.count) {
    file.fail("has {} {}, but needs {}: one per {} of the matrix", count, wanted.values, wanted.count,
              wanted.per);
  }
}

bool heads_groups(std::string_view cell) {
  constexpr std::array kWords = {"class", "g", "group", "groups", "label", "labels", "s", "v1", "x"};
  return std::ranges::count(kWords, lower_case(cell)) > 0;
}

/// Lines such as "1,5" are decimals, unless something shows that the comma parts a key from a value.
bool commas_are_decimal(const InputFile& file, Index count) {
  const auto records = Records(file.text(), ',').take(SIZE_MAX);
  if (std::ssize(records) < count) return false;
  std::vector<std::string_view> keys;
  for (const Record& record : std::span(records).last(count)) {
    const auto& cells = record.cells;
    if (cells.size() > 2 ||
        !parse_cell(cells.size() == 2 ? fmt::format("{},{}", cells[0], cells[1]) : std::string(cells[0])))
      return false;
    if (cells.size() == 2) keys.push_back(cells[0]);
  }
  if (std::ssize(keys) < count) return true;
  if (std::ssize(records) > count) return records[records.size() - count - 1].width() == 1;
  if (is_numbering(keys)) {
    file.fail("the commas could mark decimals, or follow row numbers. Use decimal points, or add a header");
  }
  return true;
}

char choose_separator(const InputFile& file, const Wanted& wanted) {
  for (const char separator : {'\t', ';', ',', Records::kBlanks}) {
    const auto records = Records(file.text(), separator).take(SIZE_MAX);
    if (records.empty()) file.fail("the file holds no {}", wanted.values);
    const bool one_per_line = std::ssize(records) >= wanted.count;
    const auto tail = std::span(records).last(one_per_line ? wanted.count : 1);
    const auto is_parted = [&](const Record& record) { return record.width() > 1; };
    // A separator may also trail a lone value, as spreadsheets leave it.
    const bool trails =
        separator != Records::kBlanks && std::ranges::none_of(tail, is_parted) &&
        Records(file.text(), Records::kWholeLine).take(SIZE_MAX).back().cells[0].ends_with(separator);
    if (trails) return separator;
    if (2 * std::ranges::count_if(tail, is_parted) < std::ssize(tail)) continue;
    if (separator == ',' && wanted.numeric && commas_are_decimal(file, wanted.count)) break;
    if (separator == ',' && !one_per_line && wanted.numeric && !is_row(records.back()))
      continue;  // "1,5 2,5"
    // A group's name may have a space in it, unless the line starts with a row number, as R writes them.
    if (separator == Records::kBlanks && !wanted.numeric && one_per_line &&
        records.back().cells[0] != std::to_string(wanted.count))
      break;
    return separator;
  }
  return Records::kWholeLine;
}

bool runs_across(const std::vector<Record>& records, const Wanted& wanted) {
  const Record &first = records.front(), &last = records.back();
  if (last.width() != 2) return last.width() > 2;
  if (records.size() == 1) return wanted.count > 1;
  // Two lines of two: values below their keys, or each after its key.
  return wanted.count == 2 && records.size() == 2 &&
         (is_word(first.cells.back()) ? !is_word(last.cells[0]) && is_word(first.cells[0])
                                      : counts_from(0, first.cells) && last.cells[0] != "1");
}

/// Along one line, perhaps below a line of keys.
std::vector<Item> items_across(const InputFile& file, const std::vector<Record>& records,
                               const Wanted& wanted) {
  const Record& last = records.back();
  const Record* above =
      records.size() > 1 && records.rbegin()[1].width() > 1 ? &records.rbegin()[1] : nullptr;
  const bool has_name = last.width() == wanted.count + 1 &&
                        ((above != nullptr && above->cells[0].empty()) ||
                         (wanted.numeric ? is_word(last.cells[0]) : heads_groups(last.cells[0])));
  check_count(file, last.width() - (has_name ? 1 : 0), wanted);
  const Cells values = Cells(last.cells).last(wanted.count);
  const Cells keys =
      above != nullptr && above->width() >= wanted.count ? Cells(above->cells).last(wanted.count) : Cells();
  if (above != nullptr && is_row(*above) && !is_word(above->cells.back()) &&
      (keys.empty() || !is_numbering(keys))) {
    file.fail("has several lines of {0}. Give one file for each list of {0}", wanted.values);
  }
  std::vector<Item> items;
  for (Index k = 0; k < wanted.count; ++k)
    items.push_back({keys.empty() ? "" : keys[k], values[k], last.line});
  return items;
}

/// One to a line, perhaps each after a key, and below titles and a header.
std::vector<Item> items_down(const InputFile& file, const std::vector<Record>& records,
                             const Wanted& wanted) {
  const Record& last = records.back();
  const auto is_heading = [&](size_t k) {
    const Record& record = records[k];
    const auto cell = record.cells.back();
    const bool surplus = std::ssize(records) - static_cast<Index>(k) > wanted.count;
    const auto ends_in_word = [](const Record& other) { return is_word(other.cells.back()); };
    const auto below = std::span(records).subspan(k + 1);
    if (is_word(cell) && !below.empty() && !ends_in_word(last) &&
        (surplus || std::ranges::none_of(below, ends_in_word)))
      return true;
    if (!surplus) return k == 0 && (lower_case(cell) == "group" || lower_case(cell) == "groups");
    // pandas heads a nameless series with 0.
    const bool unlike_the_rest =
        is_word(last.cells.back()) || last.cells.back().find('.') != std::string_view::npos;
    return (cell == "0" && unlike_the_rest) || heads_groups(cell) || record.width() != last.width() ||
           record.cells[0].empty() || (is_word(cell) && records[k + 1].after_blank);
  };
  size_t first = 0;
  while (first + 1 < records.size() && is_heading(first)) ++first;
  std::vector<Item> items;
  for (const Record& record : std::span(records).subspan(first)) {
    if (record.width() > 2 || record.width() != last.width()) {
      file.fail("line {} has {} cells. Give one of the {} on every line, or a label and then one",
                record.line, record.width(), wanted.values);
    }
    items.push_back({record.width() == 2 ? record.cells[0] : "", record.cells.back(), record.line});
  }
  if (wanted.numeric && !parse_cell(last.cells.back()))
    file.fail("line {}: {}", last.line, why_no_number(last.cells.back()));
  check_count(file, std::ssize(items), wanted);
  return items;
}

/// Keys that are the matrix's labels, or that number its rows, may come in any order.
std::vector<Item> in_matrix_order(const InputFile& file, const std::vector<Item>& items,
                                  const Wanted& wanted) {
  std::unordered_map<std::string, const Item*> by_key;
  for (const Item& item : items) by_key[unescaped(item.key)] = &item;
  const auto arrange = [&](const auto& key_of) {
    std::vector<Item> arranged;
    for (Index k = 0; k < wanted.count && by_key.contains(key_of(k)); ++k)
      arranged.push_back(*by_key[key_of(k)]);
    return arranged;
  };
  if (by_key.size() < items.size()) return items;
  auto by_label =
      wanted.labels.empty() ? std::vector<Item>() : arrange([&](Index k) { return wanted.labels[k]; });
  if (by_label.size() == items.size()) return by_label;
  for (const Index first : {0, 1}) {
    auto by_number = arrange([&](Index k) { return std::to_string(first + k); });
    if (by_number.size() == items.size()) return by_number;
  }
  if (wanted.labels.empty() || items[0].key.empty()) return items;
  file.fail("has nothing for the {} {}", wanted.per, in_quotes(wanted.labels[by_label.size()]));
}

std::vector<Item> read_items(const InputFile& file, const Wanted& wanted) {
  const char separator = choose_separator(file, wanted);
  auto records = Records(file.text(), separator).take(SIZE_MAX);
  const auto is_label = [&](std::string_view cell) {
    return std::ranges::count(wanted.labels, unescaped(cell)) > 0;
  };
  if (const auto& last = records.back().cells;
      last.size() == 2 && is_word(last[1]) && is_label(last[1]) && !is_label(last[0])) {
    for (Record& record : records) std::ranges::reverse(record.cells);  // The keys follow their values.
  }
  const auto items = (runs_across(records, wanted) ? items_across : items_down)(file, records, wanted);
  DecimalMarks marks(separator);
  for (const Item& item : items) {
    if (wanted.numeric ? !parse_cell(item.value) : item.value.empty() || marks_missing(item.value)) {
      file.fail("line {}: {}", item.line, wanted.numeric ? why_no_number(item.value) : "a label is missing");
    }
    if (wanted.numeric) marks.add(item.value, item.line);
  }
  marks.check(file);
  return in_matrix_order(file, items, wanted);
}

std::vector<double> read_vector(const NpyArray& array, const Wanted& wanted) {
  array.require_numbers();
  check_count(array.file, array.size, wanted);
  if (std::ranges::count_if(array.shape, [](Index side) { return side > 1; }) > 1)
    array.file.fail("holds a matrix, not a list");
  std::vector<double> values;
  for (Index k = 0; k < array.size; ++k) {
    if (!std::isfinite(values.emplace_back(array[k])))
      array.file.fail("value {} is not a finite number", k + 1);
  }
  return values;
}

}  // namespace
}  // namespace pirp::io

namespace pirp {

std::vector<double> read_costs(const std::string& path, const Matrix& channel) {
  const auto file = io::InputFile::open(path);
  const io::Wanted wanted{"costs", "row", true, channel.rows, channel.labels};
  if (file.bytes.starts_with(io::kNpyMagic)) return read_vector(io::NpyArray(file), wanted);
  std::vector<double> costs;
  for (const auto& item : read_items(file, wanted)) costs.push_back(*io::parse_cell(item.value));
  return costs;
}

std::vector<Index> read_groups(const std::string& path, const Matrix& channel) {
  const auto file = io::InputFile::open(path);
  const io::Wanted wanted{"groups", "column", false, channel.columns, channel.column_labels};
  std::vector<Index> groups;
  std::unordered_map<std::string, Index> known;
  const auto add = [&](const std::string& label) {
    groups.push_back(known.emplace(label, known.size()).first->second);
  };
  if (file.bytes.starts_with(io::kNpyMagic)) {
    for (const double value : read_vector(io::NpyArray(file), wanted)) add(fmt::format("{}", value + 0.0));
    return groups;
  }
  for (const auto& item : read_items(file, wanted)) {
    const auto value = io::parse_cell(item.value);  // 1 and 1.0 are one group.
    add(value && std::abs(*value) < 0x1p53 ? fmt::format("{}", *value + 0.0) : std::string(item.value));
  }
  return groups;
}

}  // namespace pirp

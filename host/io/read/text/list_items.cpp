#include "host/io/read/text/list_items.hpp"

#include <algorithm>
#include <unordered_map>

#include "host/io/read/text/decimal_marks.hpp"
#include "host/io/read/text/table_start.hpp"

namespace pirp::io {
namespace {

bool heads_groups(std::string_view cell) {
  return is_one_of(cell, {"class", "g", "group", "groups", "label", "labels", "s", "v1", "x"});
}

/// Lines such as "1,5" are decimals, unless something shows that the comma parts a key from a value.
bool commas_are_decimal(const InputFile& file, Index count) {
  const auto records = Records(file.text(), ',').take_all();
  if (std::ssize(records) < count) return false;
  std::vector<std::string_view> keys;
  for (const Record& record : std::span(records).last(count)) {
    const auto& cells = record.cells;
    if (cells.size() > 2) return false;
    const auto whole_line =
        cells.size() == 2 ? fmt::format("{},{}", cells[0], cells[1]) : std::string(cells[0]);
    if (!parse_cell(whole_line)) return false;
    if (cells.size() == 2) keys.push_back(cells[0]);
  }
  if (std::ssize(keys) < count) return true;
  if (std::ssize(records) > count) return records[records.size() - count - 1].width() == 1;
  if (is_numbering(keys)) {
    file.fail("the commas could mark decimals, or follow row numbers. Use decimal points, or add a header");
  }
  return true;
}

char separator_of_list(const InputFile& file, const WantedList& wanted) {
  for (const char separator : {'\t', ';', ',', Records::kBlanks}) {
    const auto records = Records(file.text(), separator).take_all();
    if (records.empty()) file.fail("the file holds no {}", wanted.values);
    const bool one_per_line = std::ssize(records) >= wanted.count;
    const auto tail = std::span(records).last(one_per_line ? wanted.count : 1);
    const auto is_parted = [&](const Record& record) { return record.width() > 1; };
    // A separator may also trail a lone value, as spreadsheets leave it.
    const bool trails =
        separator != Records::kBlanks && std::ranges::none_of(tail, is_parted) &&
        Records(file.text(), Records::kWholeLine).take_all().back().cells[0].ends_with(separator);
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

bool runs_across(const std::vector<Record>& records, const WantedList& wanted) {
  const Record &first = records.front(), &last = records.back();
  if (last.width() != 2) return last.width() > 2;
  if (records.size() == 1) return wanted.count > 1;
  // Two lines of two: values below their keys, or each after its key.
  return wanted.count == 2 && records.size() == 2 &&
         (is_word(first.cells.back()) ? !is_word(last.cells[0]) && is_word(first.cells[0])
                                      : counts_from(0, first.cells) && last.cells[0] != "1");
}

/// Along one line, perhaps below a line of keys.
std::vector<ListItem> items_across(const InputFile& file, const std::vector<Record>& records,
                                   const WantedList& wanted) {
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
  std::vector<ListItem> items;
  for (Index k = 0; k < wanted.count; ++k)
    items.push_back({keys.empty() ? "" : keys[k], values[k], last.line});
  return items;
}

/// Whether record k of a list that runs down is a title or a header. It is not the last record.
bool is_heading(const std::vector<Record>& records, size_t k, const WantedList& wanted) {
  const Record& last = records.back();
  const Record& record = records[k];
  const auto cell = record.cells.back();
  const bool surplus = std::ssize(records) - static_cast<Index>(k) > wanted.count;
  const auto ends_in_word = [](const Record& other) { return is_word(other.cells.back()); };
  const auto below = std::span(records).subspan(k + 1);
  if (is_word(cell) && !below.empty() && !ends_in_word(last) &&
      (surplus || std::ranges::none_of(below, ends_in_word)))
    return true;
  if (!surplus) return k == 0 && is_one_of(cell, {"group", "groups"});
  // pandas heads a nameless series with 0.
  const bool unlike_the_rest =
      is_word(last.cells.back()) || last.cells.back().find('.') != std::string_view::npos;
  return (cell == "0" && unlike_the_rest) || heads_groups(cell) || record.width() != last.width() ||
         record.cells[0].empty() || (is_word(cell) && records[k + 1].after_blank);
}

/// One to a line, perhaps each after a key, and below titles and a header.
std::vector<ListItem> items_down(const InputFile& file, const std::vector<Record>& records,
                                 const WantedList& wanted) {
  const Record& last = records.back();
  size_t first = 0;
  while (first + 1 < records.size() && is_heading(records, first, wanted)) ++first;
  std::vector<ListItem> items;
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
std::vector<ListItem> in_matrix_order(const InputFile& file, const std::vector<ListItem>& items,
                                      const WantedList& wanted) {
  std::unordered_map<std::string, const ListItem*> by_key;
  for (const ListItem& item : items) by_key[unescaped(item.key)] = &item;
  const auto arrange = [&](const auto& key_of) {
    std::vector<ListItem> arranged;
    for (Index k = 0; k < wanted.count && by_key.contains(key_of(k)); ++k)
      arranged.push_back(*by_key[key_of(k)]);
    return arranged;
  };
  if (by_key.size() < items.size()) return items;
  auto by_label =
      wanted.labels.empty() ? std::vector<ListItem>() : arrange([&](Index k) { return wanted.labels[k]; });
  if (by_label.size() == items.size()) return by_label;
  for (const Index first : {0, 1}) {
    auto by_number = arrange([&](Index k) { return std::to_string(first + k); });
    if (by_number.size() == items.size()) return by_number;
  }
  if (wanted.labels.empty() || items[0].key.empty()) return items;
  file.fail("has nothing for the {} {}", wanted.per, in_quotes(wanted.labels[by_label.size()]));
}

bool keys_follow_values(const Record& record, const WantedList& wanted) {
  const auto is_label = [&](std::string_view cell) {
    return std::ranges::count(wanted.labels, unescaped(cell)) > 0;
  };
  const auto& cells = record.cells;
  return cells.size() == 2 && is_word(cells[1]) && is_label(cells[1]) && !is_label(cells[0]);
}

void check_values(const InputFile& file, const std::vector<ListItem>& items, char separator,
                  const WantedList& wanted) {
  DecimalMarks marks(separator);
  for (const ListItem& item : items) {
    if (wanted.numeric) {
      if (!parse_cell(item.value)) file.fail("line {}: {}", item.line, why_no_number(item.value));
      marks.add(item.value, item.line);
    } else if (item.value.empty() || marks_missing(item.value)) {
      file.fail("line {}: a label is missing", item.line);
    }
  }
  marks.check(file);
}

}  // namespace

std::vector<ListItem> read_items(const InputFile& file, const WantedList& wanted) {
  const char separator = separator_of_list(file, wanted);
  auto records = Records(file.text(), separator).take_all();
  if (keys_follow_values(records.back(), wanted)) {
    for (Record& record : records) std::ranges::reverse(record.cells);
  }
  const auto items =
      runs_across(records, wanted) ? items_across(file, records, wanted) : items_down(file, records, wanted);
  check_values(file, items, separator, wanted);
  return in_matrix_order(file, items, wanted);
}

void check_count(const InputFile& file, Index count, const WantedList& wanted) {
  if (count != wanted.count) {
    file.fail("has {} {}, but needs {}: one per {} of the matrix", count, wanted.values, wanted.count,
              wanted.per);
  }
}

}  // namespace pirp::io

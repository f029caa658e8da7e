#include "host/io/read/text/list_items.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "host/io/read/text/decimal_marks.hpp"
#include "host/io/read/text/table_start.hpp"

namespace pirp::io {
namespace {

bool heads_groups(std::string_view cell) {
  return is_one_of(cell, {"class", "g", "group", "groups", "label", "labels", "s", "v1", "x"});
}

/// The heading that leaves no doubt: "cost" or "group", or its plural.
bool names_values(std::string_view cell, const WantedList& wanted) {
  return is_one_of(cell, {wanted.values, wanted.values.substr(0, wanted.values.size() - 1)});
}

bool is_label(std::string_view cell, const WantedList& wanted) {
  return std::ranges::count(wanted.labels, unescaped(cell)) > 0;
}

/// Whether each line has a key and a value.
bool start_with_distinct_keys(std::span<const Record> records) {
  std::unordered_set<std::string_view> keys;
  return std::ranges::all_of(records, [&](const Record& record) {
    return record.width() > 1 && keys.insert(record.cells[0]).second;
  });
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
  for (const char separator : {'\t', ';', ',', '|', Records::kBlanks}) {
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
      continue;                                                                                // "1,5 2,5"
    if (separator == '|' && wanted.numeric && is_word(records.back().cells.back())) continue;  // "|0> 1"
    // A group's name may hold a space or a bar. Names that all began differently would group nothing.
    const bool may_be_in_names =
        !wanted.numeric && one_per_line && (separator == Records::kBlanks || separator == '|');
    if (may_be_in_names && !start_with_distinct_keys(tail)) continue;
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
  // Any words pass for groups and for keys, so only labels would show that these lines are the list.
  if (!wanted.numeric && wanted.labels.empty() && records.size() > 2 && above != nullptr &&
      !above->after_blank && records.rbegin()[2].width() == last.width()) {
    file.fail("line {} has {} cells. Give one of the groups on every line, or a label and then one",
              last.line, last.width());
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
  const Index spare_lines = std::ssize(records) - static_cast<Index>(k) - wanted.count;
  const bool surplus = spare_lines > 0;
  const auto ends_in_word = [](const Record& other) { return is_word(other.cells.back()); };
  const auto below = std::span(records).subspan(k + 1);
  if (is_word(cell) && !below.empty() && !ends_in_word(last) &&
      (surplus || std::ranges::none_of(below, ends_in_word)))
    return true;
  if (!surplus) return k == 0 && is_one_of(cell, {"group", "groups"});
  if (spare_lines == 1 && is_word(cell) && !is_label(record.cells[0], wanted) && last.width() == 2 &&
      is_label(last.cells[0], wanted))
    return true;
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

/// The item for each name, up to the first name that has none, or that shares one with another.
std::vector<ListItem> items_named(const std::vector<std::string>& names, const std::vector<ListItem>& items,
                                  std::string (*spell)(std::string_view)) {
  std::unordered_map<std::string, const ListItem*> unused;
  for (const ListItem& item : items) unused[spell(unescaped(item.key))] = &item;
  std::vector<ListItem> named;
  for (const std::string& name : names) {
    const auto found = unused.extract(spell(name));
    if (found.empty()) break;
    named.push_back(*found.mapped());
  }
  return named;
}

std::vector<std::string> numbers_from(Index first, Index count) {
  std::vector<std::string> numbers;
  for (Index k = 0; k < count; ++k) numbers.push_back(std::to_string(first + k));
  return numbers;
}

void refuse_repeated_key(const InputFile& file, const std::vector<ListItem>& items) {
  std::unordered_set<std::string_view> keys;
  for (const ListItem& item : items) {
    if (!keys.insert(item.key).second)
      file.fail("line {}: the key {} comes twice. Mend it, or leave out the keys", item.line,
                in_quotes(item.key));
  }
}

/// Keys that are the matrix's labels, or that number its rows, may come in any order.
std::vector<ListItem> in_matrix_order(const InputFile& file, const std::vector<ListItem>& items,
                                      const WantedList& wanted) {
  const auto key_of = [](const ListItem& item) { return unescaped(item.key); };
  if (std::ranges::all_of(items, &std::string_view::empty, &ListItem::key) ||
      std::ranges::equal(items, wanted.labels, {}, key_of))
    return items;
  // Of two columns of text, the one that repeats may be the groups.
  if (!wanted.labels.empty() || !wanted.numeric) refuse_repeated_key(file, items);

  auto by_label = items_named(wanted.labels, items, [](std::string_view name) { return std::string(name); });
  if (by_label.size() < items.size()) by_label = items_named(wanted.labels, items, canonical);
  if (by_label.size() == items.size()) return by_label;
  for (const Index first : {0, 1}) {
    auto by_number = items_named(numbers_from(first, wanted.count), items, canonical);
    if (by_number.size() == items.size()) return by_number;
  }
  if (wanted.labels.empty()) return items;
  file.fail("has nothing for the {} {}", wanted.per, in_quotes(wanted.labels[by_label.size()]));
}

/// As a header such as "cost,input" shows, or else a label at the end of the last line.
bool keys_follow_values(const std::vector<Record>& records, const WantedList& wanted) {
  const auto& cells = records.back().cells;
  const bool starts_with_key = is_word(cells[0]) && (wanted.numeric || is_label(cells[0], wanted));
  if (cells.size() != 2 || starts_with_key) return false;
  if (std::ssize(records) > wanted.count) {
    const Record& header = records.rbegin()[wanted.count];
    if (header.width() == 2 && names_values(header.cells[0], wanted) &&
        !names_values(header.cells[1], wanted))
      return true;
  }
  return is_word(cells[1]) && is_label(cells[1], wanted) && !is_label(cells[0], wanted);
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
  if (keys_follow_values(records, wanted)) {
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

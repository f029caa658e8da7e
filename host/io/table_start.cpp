#include "host/io/table_start.hpp"

#include <algorithm>

#include "host/io/numbers.hpp"

namespace pirp::io {
namespace {

bool is_number(std::string_view cell) { return parse_cell(cell).has_value(); }

Cells without_margin(const Record& record) {
  return {std::ranges::find_if_not(record.cells, &std::string_view::empty), record.cells.end()};
}

bool starts_with_word(const Record& record) { return is_word(without_margin(record).front()); }
bool has_number(const Record& record) { return std::ranges::any_of(record.cells, is_number); }

Index numbers_in_a_run(const Record& record) {
  Index run = 0, longest = 0;
  for (const auto cell : record.cells) longest = std::max(longest, run = is_number(cell) ? run + 1 : 0);
  return longest;
}

/// The titles, and enough rows to tell what a row looks like.
std::vector<Record> head(std::string_view text, char separator) {
  constexpr Index kMostRecords = 1000, kMostRows = 50, kEnoughCells = 2000;
  std::vector<Record> records;
  Index rows = 0, cells = 0;
  Records source(text, separator);
  for (Record record; std::ssize(records) < kMostRecords && rows < kMostRows &&
                      (rows < 3 || cells < kEnoughCells) && source.next(record);) {
    if (record.comment) continue;
    if (is_row(record)) ++rows, cells += record.width();
    records.push_back(record);
  }
  return records;
}

/// The one under which most of the text reads as numbers. Commas win ties, so "1,0" is two cells.
char choose_separator(std::string_view text) {
  Records lines(text, Records::kWholeLine);
  const char* end = text.begin();
  constexpr Index kSampleBytes = 1 << 14;
  Index count = 0;
  for (Record line; (count < 3 || end - text.begin() < kSampleBytes) && lines.next(line);) {
    if (!line.comment) end = line.cells[0].end(), ++count;
  }
  char best = ',';
  size_t best_score = 0;
  for (const char separator : {',', ';', '\t', '|', Records::kBlanks}) {
    Records records({text.begin(), end}, separator);
    size_t score = 0;
    for (Record record; records.next(record);) {
      if (record.comment || record.width() < 2) continue;
      for (const auto cell : record.cells) score += is_number(cell) ? cell.size() : 0;
    }
    if (score > best_score) best = separator, best_score = score;
  }
  return best;
}

/// Whether a record above the first sound row may be a faulty row, which must not pass for a title.
bool may_be_row(const Record& record, const Record& below, const Record& typical) {
  if (std::ranges::none_of(record.cells, is_word)) return true;
  if (!has_number(record)) return false;
  if (numbers_in_a_run(record) >= std::max<Index>(2, numbers_in_a_run(typical) - 1)) return true;
  if (record.width() == typical.width()) return !starts_with_word(record) || starts_with_word(typical);
  return is_row(record) && starts_with_word(typical) && !below.after_blank;
}

}  // namespace

bool is_word(std::string_view cell) { return !cell.empty() && !is_number(cell) && !marks_missing(cell); }

bool is_row(const Record& record) {
  const Cells cells = without_margin(record);
  return std::ranges::none_of(cells.size() > 1 ? cells.subspan(1) : cells, is_word);
}

void remove_margin(Record& record, Index margin) {
  margin = std::min<Index>(margin, record.width() - without_margin(record).size());
  record.cells.erase(record.cells.begin(), record.cells.begin() + margin);
}

TableStart find_table(const InputFile& file) {
  TableStart start{choose_separator(file.text())};
  auto records = head(file.text(), start.separator);
  if (records.empty()) file.fail("the file holds no numbers");

  const auto last_row = std::find_if(records.rbegin(), records.rend(), is_row);
  const Record typical = last_row == records.rend() ? records.back() : *last_row;
  const auto is_sound = [&](size_t k) {
    const Record& record = records[k];
    if (record.line == typical.line) return true;
    if (!is_row(record) || record.width() != typical.width()) return false;
    const bool set_apart = records[k + 1].after_blank || !is_row(records[k + 1]);
    return !(set_apart && starts_with_word(record) && !starts_with_word(typical));  // "Run 3"
  };
  size_t first = 0;
  while (!is_sound(first)) ++first;
  while (first > 0 && may_be_row(records[first - 1], records[first], typical)) --first;

  start.line = records[first].line;
  start.margin = typical.width();
  for (const Record& record : std::span(records).subspan(first)) {
    start.margin = std::min<Index>(start.margin, record.width() - without_margin(record).size());
  }
  if (first > 0) {
    Record& above = records[first - 1];
    const bool fits =
        above.width() == typical.width() || (above.width() == typical.width() - 1 && above.width() > 1);
    remove_margin(above, start.margin);
    if (fits) start.header = above.cells;
  }
  return start;
}

}  // namespace pirp::io

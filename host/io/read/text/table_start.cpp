#include "host/io/read/text/table_start.hpp"

#include <algorithm>

#include "host/io/read/text/data_cells.hpp"

namespace pirp::io {
namespace {

bool is_number(std::string_view cell) { return parse_cell(cell).has_value(); }

Cells without_margin(const Record& record) {
  return {std::ranges::find_if_not(record.cells, &std::string_view::empty), record.cells.end()};
}

Index margin_of(const Record& record) { return record.width() - std::ssize(without_margin(record)); }

bool starts_with_word(const Record& record) { return is_word(without_margin(record).front()); }
bool has_number(const Record& record) { return std::ranges::any_of(record.cells, is_number); }

/// Between blanks, "# 1 0" is as likely a comment, and is refused later.
bool may_be_marked_row(const Record& record, char separator) {
  return separator != Records::kBlanks && starts_with_bare_mark(record) && is_row(record);
}

void move_last_cell_first(Record& record) {
  std::rotate(record.cells.begin() + margin_of(record), record.cells.end() - 1, record.cells.end());
}

void remove_margin(Record& record, Index margin) {
  margin = std::min<Index>(margin, margin_of(record));
  record.cells.erase(record.cells.begin(), record.cells.begin() + margin);
}

/// Whether every line that starts like a row ends in a word, and in only one.
bool has_labels_last(const std::vector<Record>& records) {
  Index labelled = 0;
  for (const Record& record : records) {
    const Cells cells = without_margin(record);
    if (cells.size() < 2 || std::ranges::any_of(cells.first(cells.size() - 1), is_word)) continue;
    if (is_word(cells.back()) && !resembles_number(cells.back())) {
      ++labelled;
    } else if (labelled > 0 || &record != records.data()) {
      return false;
    }
  }
  return labelled > 1;
}

// The start of a file is sampled, so that a large one is not parsed once for each guess.
constexpr Index kLeastSampledRows = 3;
constexpr Index kMostSampledRows = 50;
constexpr Index kMostSampledRecords = 1000;
constexpr Index kEnoughCells = 2000;
constexpr Index kEnoughBytes = 1 << 14;

/// The titles, and enough rows to tell what a row looks like.
std::vector<Record> head(std::string_view text, char separator) {
  std::vector<Record> records;
  Index rows = 0, cells = 0;
  const auto has_enough = [&] {
    return std::ssize(records) >= kMostSampledRecords || rows >= kMostSampledRows ||
           (rows >= kLeastSampledRows && cells >= kEnoughCells);
  };
  Records source(text, separator);
  for (Record record; !has_enough() && source.next(record);) {
    if (record.comment && !may_be_marked_row(record, separator)) continue;
    if (is_row(record)) {
      ++rows;
      cells += record.width();
    }
    records.push_back(record);
  }
  return records;
}

std::string_view first_lines(std::string_view text) {
  Records lines(text, Records::kWholeLine);
  const char* end = text.begin();
  Index count = 0;
  for (Record line; (count < kLeastSampledRows || end - text.begin() < kEnoughBytes) && lines.next(line);) {
    if (line.comment) continue;
    end = line.cells[0].end();
    ++count;
  }
  return {text.begin(), end};
}

size_t bytes_in_numbers(std::string_view text, char separator) {
  Records records(text, separator);
  size_t bytes = 0;
  for (Record record; records.next(record);) {
    if (record.comment || record.width() < 2) continue;
    for (const auto cell : record.cells) bytes += is_number(cell) ? cell.size() : 0;
  }
  return bytes;
}

bool has_several_numbers(const Record& record) { return numbers_in_a_run(record) > 1; }

/// Whether this separator leaves blanks only within titles and names, such as "class 1".
bool parts_all_numbers(std::string_view text, char separator) {
  const auto holds_several_numbers = [](std::string_view cell) {
    return cell.find_first_of(" \t") != cell.npos &&
           std::ranges::any_of(Records(cell, Records::kBlanks).take_all(), has_several_numbers);
  };
  const auto has_unparted = [&](const Record& line) {
    return std::ranges::any_of(line.cells, holds_several_numbers);
  };
  const std::vector<Record> lines = Records(text, separator).take_all();
  return std::ranges::any_of(lines, has_several_numbers) && std::ranges::none_of(lines, has_unparted);
}

/// The one under which most of the text reads as numbers. Commas win ties, so "1,0" is two cells.
char choose_separator(std::string_view text) {
  const std::string_view sample = first_lines(text);
  char best = ',';
  size_t best_score = 0;
  for (const char separator : kSeparators) {
    const size_t score = bytes_in_numbers(sample, separator);
    if (score <= best_score) continue;
    // Blanks come last, and must not win by the digits in titles and names.
    if (separator == Records::kBlanks && best_score > 0 && parts_all_numbers(sample, best)) continue;
    best = separator;
    best_score = score;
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

/// The position of the table's first row, where `typical` is one of its rows.
size_t first_row(const std::vector<Record>& records, const Record& typical) {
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
  return first;
}

/// What lies above the first row is skipped, so it must not hold rows of another width.
void refuse_table_among(std::span<const Record> titles, const InputFile& file, Index first_line) {
  const auto row = std::ranges::adjacent_find(titles, [](const Record& upper, const Record& lower) {
    return upper.width() == lower.width() && is_row(upper) && is_row(lower) && has_several_numbers(upper) &&
           has_several_numbers(lower);
  });
  if (row == titles.end()) return;
  file.fail("there is a table on line {}, and another on line {}. Keep one of them", row->line, first_line);
}

/// The one that may be the header. pandas prints the name of its index on a line of its own below that.
const Record& nearest_heading(std::span<const Record> titles, const Record& first_row) {
  const Record& last = titles.back();
  if (titles.size() == 1 || last.width() > 1 || last.after_blank || first_row.after_blank) return last;
  const Record& before = titles[titles.size() - 2];
  return before.width() > 1 && before.width() == first_row.width() ? before : last;
}

void take_header(Record above, const Record& first_row, TableStart& start) {
  const bool is_title = first_row.after_blank && has_number(above);  // "Date,2024"
  const bool lacks_corner = above.width() == start.width - 1 && above.width() > 1 && !is_title;
  if (above.width() != start.width && !lacks_corner) return;
  remove_margin(above, start.margin);
  // A line without a label had nothing to move to the front.
  if (lacks_corner && start.labels_last) {
    const auto first = above.cells.begin() + margin_of(above);
    std::rotate(first, first + 1, above.cells.end());
  }
  start.header = above.cells;
  start.header_line = above.line;
}

}  // namespace

bool is_row(const Record& record) {
  const Cells cells = without_margin(record);
  return std::ranges::none_of(cells.size() > 1 ? cells.subspan(1) : cells, is_word);
}

Index numbers_in_a_run(const Record& record) {
  Index run = 0, longest = 0;
  for (const auto cell : record.cells) {
    run = is_number(cell) ? run + 1 : 0;
    longest = std::max(longest, run);
  }
  return longest;
}

void TableStart::arrange(Record& record) const {
  if (record.comment && record.width() == width && may_be_marked_row(record, separator))
    record.comment = false;
  remove_margin(record, margin);
  if (labels_last && !record.comment)
    std::rotate(record.cells.begin(), record.cells.end() - 1, record.cells.end());
}

TableStart find_table(const InputFile& file, bool labels_last) {
  TableStart start{choose_separator(file.text())};
  auto records = head(file.text(), start.separator);
  if (records.empty()) file.fail("the file holds no numbers");
  start.labels_last = labels_last || has_labels_last(records);
  for (Record& record : records) {
    if (start.labels_last) move_last_cell_first(record);
  }

  auto last_row = std::find_if(records.rbegin(), records.rend(),
                               [](const Record& one) { return !one.comment && is_row(one); });
  if (last_row == records.rend()) last_row = std::find_if(records.rbegin(), records.rend(), is_row);
  const Record typical = last_row == records.rend() ? records.back() : *last_row;
  start.width = typical.width();
  std::erase_if(records,
                [&](const Record& record) { return record.comment && record.width() != start.width; });
  const size_t first = first_row(records, typical);

  start.line = records[first].line;
  start.margin = typical.width();
  for (const Record& record : std::span(records).subspan(first)) {
    start.margin = std::min<Index>(start.margin, margin_of(record));
  }
  const auto titles = std::span(records).first(first);
  refuse_table_among(titles, file, start.line);
  if (!titles.empty()) take_header(nearest_heading(titles, records[first]), records[first], start);
  return start;
}

}  // namespace pirp::io

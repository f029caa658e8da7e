#include "host/io/read/text/column_sample.hpp"

#include <map>
#include <utility>

#include "host/io/read/text/data_cells.hpp"
#include "host/io/read/text/table_start.hpp"

namespace pirp::io {
namespace {

void read_lines(ColumnSample& sample, std::string_view text) {
  // Enough to see past titles, and few enough to be split at each separator in no time.
  constexpr size_t kLeastLines = 8, kMostLines = 200, kEnoughBytes = 1 << 16;
  std::vector<Record>& lines = sample.lines;
  Records records(text, sample.separator);
  Record record, comment;
  size_t bytes = 0;
  bool after_blank = false;
  while (lines.size() < (bytes < kEnoughBytes ? kMostLines : kLeastLines) &&
         records.next_line(record, lines.empty() ? 0 : lines.back().written)) {
    if (record.comment) {
      comment = record;
    } else if (record.cells.empty()) {
      after_blank = true;
    } else {
      bytes += record.text.size();
      record.after_blank = std::exchange(after_blank, false);
      lines.push_back(record);
      sample.comments.push_back(std::exchange(comment, {}));
    }
  }
}

void find_rows(ColumnSample& sample) {
  const std::vector<Record>& lines = sample.lines;
  const bool all_text = std::ranges::none_of(lines, has_value);
  std::map<Index, std::vector<size_t>> by_length;
  for (size_t k = 0; k < lines.size(); ++k) {
    if (all_text || has_value(lines[k])) by_length[lines[k].written].push_back(k);
  }
  for (const auto& [length, found] : by_length) {
    if (found.size() >= sample.rows.size()) sample.rows = found;
  }
  for (const size_t k : sample.rows) sample.width = std::max(sample.width, lines[k].width());
  for (Index j = 0; j < sample.width; ++j) {
    const auto count = [&](const auto& test) {
      return std::ranges::count_if(sample.rows, [&](size_t k) { return test(lines[k].cell(j)); });
    };
    sample.numeric.push_back(count(is_value) >= std::max<Index>(1, count(is_text)));
  }
}

/// A word that comes again in its column is a category, and no heading.
bool shares_a_cell(const Record& record, const std::vector<Record>& lines) {
  for (Index j = 0; j < record.width(); ++j) {
    const auto has_it = [&](const Record& line) { return line.cell(j) == record.cells[j]; };
    if (!record.cells[j].empty() && std::ranges::count_if(lines, has_it) > 1) return true;
  }
  return false;
}

/// Climbs from the first sound row, so that a faulty row above it is not taken for a title or the header.
void find_top(ColumnSample& sample) {
  const std::vector<Record>& lines = sample.lines;
  const auto sound =
      std::ranges::find_if(sample.rows, [&](size_t k) { return !sample.among_numbers(lines[k], is_text); });
  size_t top = sound == sample.rows.end() ? sample.rows[0] : *sound;
  const Index written = lines[top].written;
  const auto is_full = [&](size_t k) {
    return lines[k].width() >= sample.width && lines[k].width() <= written;
  };
  // A spreadsheet pads a title with empty cells.
  const auto is_title = [&](size_t k) {
    return std::ranges::count(lines[k].cells, "") == lines[k].width() - 1 &&
           sample.among_numbers(lines[k], is_name) && (k == 0 || !is_full(k - 1));
  };
  const bool double_spaced = std::ranges::all_of(std::span(lines).subspan(1), &Record::after_blank);
  for (; top > 0; --top) {
    const bool may_be_header = sample.among_numbers(lines[top], is_name) && !has_value(lines[top]);
    const bool continues =
        may_be_header ? is_full(top - 1) &&
                            (double_spaced || !lines[top].after_blank || shares_a_cell(lines[top], lines))
                      : is_full(top - 1) || (lines[top - 1].fits(sample.width) && !is_title(top - 1));
    if (!continues) break;
  }
  // With no numbers to go by, a title is set apart above a line of words that do not come again.
  const bool all_text = std::ranges::count(sample.numeric, true) == 0;
  if (all_text && top + 2 < lines.size() && lines[top + 1].after_blank && !lines[top + 2].after_blank &&
      is_full(top + 1) && !shares_a_cell(lines[top + 1], lines))
    ++top;
  sample.top = top;
  sample.width = std::max(sample.width, lines[top].width());
}

/// How good a table a separator makes, with what counts most first.
struct Merit {
  bool is_table = false;
  bool keeps_quotes_together = false;
  bool only_numbers = false;
  bool headed = false;
  bool marked = false;  ///< Not by blanks, which also occur within cells.
  Index earliness = 0;  ///< A wrong separator takes the header for a title.
  size_t bytes_in_values = 0;
  size_t rows = 0;
  bool is_rare_in_text = false;  ///< Unlike the comma of "Doe, J".

  auto operator<=>(const Merit&) const = default;  // NOLINT(modernize-use-nullptr): it sees a 0 in here
};

bool has_lone_quote(const Record& record) {
  return std::ranges::any_of(record.cells, [](auto cell) { return std::ranges::count(cell, '"') % 2 != 0; });
}

Merit merit_of(const ColumnSample& sample) {
  const std::vector<size_t>& rows = sample.rows;
  const auto from_first_row = std::span(sample.lines).subspan(rows[0]);
  const Index length = from_first_row[0].written;
  const bool is_regular =
      2 * std::ranges::count(from_first_row, length, &Record::written) >= std::ssize(from_first_row);
  if (length < 2 || !is_regular) return {};
  size_t bytes = 0;
  for (const size_t k : rows) {
    for (const auto cell : sample.lines[k].cells) bytes += is_value(cell) ? cell.size() : 0;
  }
  if (2 * rows.size() < from_first_row.size()) bytes = 0;  // A few values among text are chance.
  const Record& top = sample.lines[sample.top];
  return {.is_table = true,
          .keeps_quotes_together =
              std::ranges::none_of(std::span(sample.lines).subspan(sample.top), has_lone_quote),
          .only_numbers = bytes > 0 && !sample.any_row(has_text),
          .headed = bytes > 0 && has_text(top) && !has_value(top),
          .marked = sample.separator != Records::kBlanks,
          .earliness = -top.line,
          .bytes_in_values = bytes,
          .rows = rows.size(),
          .is_rare_in_text = sample.separator != ','};
}

/// Blanks find numbers in names such as "class 1", and pass over the rows that have a remark. So their header
/// counts only where the mark misses it, and their lack of text only where they find as many rows.
bool blanks_do_better(Merit by_blanks, const Merit& by_mark) {
  by_blanks.headed = by_blanks.headed && by_blanks.earliness > by_mark.earliness;
  by_blanks.only_numbers = by_blanks.only_numbers && by_blanks.rows >= by_mark.rows;
  return by_blanks > by_mark;
}

ColumnSample sample_at(char separator, const InputFile& file) {
  ColumnSample sample{separator};
  read_lines(sample, file.text());
  if (sample.lines.empty()) file.fail("the file holds no numbers");
  find_rows(sample);
  find_top(sample);
  return sample;
}

/// Such as "M 29,3", which is also a label and a whole number.
bool all_commas_mark_decimals(const ColumnSample& by_blanks) {
  const auto parts_cells = [](std::string_view cell) {
    return cell.find(',') != cell.npos && !is_value(cell);
  };
  return merit_of(by_blanks).bytes_in_values > 0 &&
         !by_blanks.any_row([&](const Record& row) { return std::ranges::any_of(row.cells, parts_cells); });
}

}  // namespace

bool ColumnSample::among_numbers(const Record& record, bool (*test)(std::string_view)) const {
  for (Index j = 0; j < record.width(); ++j) {
    if (holds_numbers(j) && test(record.cells[j])) return true;
  }
  return false;
}

ColumnSample sample_columns(const InputFile& file) {
  std::vector<ColumnSample> by_marks;
  for (const char separator : kSeparators) {
    if (separator != Records::kBlanks) by_marks.push_back(sample_at(separator, file));
  }
  const ColumnSample& best = *std::ranges::max_element(by_marks, {}, merit_of);
  const Merit merit = merit_of(best);
  ColumnSample by_blanks = sample_at(Records::kBlanks, file);
  if (blanks_do_better(merit_of(by_blanks), merit)) return by_blanks;
  if (best.separator == ',' && merit.is_table && !merit.only_numbers && !merit.headed &&
      all_commas_mark_decimals(by_blanks)) {
    file.fail("the commas could part the columns, or mark decimals between blanks. Add a header");
  }
  return best;
}

}  // namespace pirp::io

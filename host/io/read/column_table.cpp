#include "host/io/read/column_table.hpp"

#include <fast_float/fast_float.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "host/io/read/text/faulty_lines.hpp"
#include "pirp/data.hpp"

namespace pirp::io {
namespace {

/// Fills one column, row after row.
class ColumnFiller {
 public:
  ColumnFiller(Column& column, Index most_rows) : column_(column), most_rows_(most_rows) {}

  [[gnu::flatten]] void add(std::string_view cell, Index row, Index line) {
    column_.has_codes = column_.has_codes || is_code(cell);
    double value = 0;
    const auto [end, error] = fast_float::from_chars_advanced(
        cell.begin(), cell.end(), value, fast_float::parse_options(fast_float::chars_format::general, mark_));
    if (error != std::errc() || end != cell.end() || !std::isfinite(value) || !column_.has(Datum::kNumber))
      return add_any(cell, row, line);
    if (!column_.marks.is_decimal(mark_)) column_.marks.add(cell, line);
    column_.values.push_back(value);
  }

 private:
  [[gnu::noinline]] void add_any(std::string_view cell, Index row, Index line) {
    const Datum datum = read_datum(cell);
    if (!column_.has(datum.kind)) column_.first[datum.kind] = {cell, line};
    if (datum.kind == Datum::kWord) column_.plain_word_lead += resembles_number(cell) ? -1 : 1;
    if (datum.kind == Datum::kNumber) {
      column_.marks.add(cell, line);
      if (cell.find(',') != cell.npos) mark_ = ',';
    }
    std::vector<double>& values = column_.values;
    if (values.empty() && !datum.has_value()) return;
    if (values.empty()) {
      values.reserve(most_rows_);
      prefer_huge_pages(values.data(), most_rows_ * sizeof(double));
      values.assign(row, NAN);
    }
    values.push_back(datum.value);
  }

  Column& column_;
  Index most_rows_;
  char mark_ = '.';
};

/// Such as the source of a table, and unlike a row whose numbers are missing.
bool is_note(const Record& record, const ColumnLayout& layout) {
  if (has_value(record) || !is_name(record.cells.back())) return false;
  if (!record.fits(layout.width)) return true;
  if (is_one_word(record.cells.back()) || (layout.width > 1 && record.width() == layout.width)) return false;
  for (Index j = 0; j < record.width(); ++j) {
    if (layout.numeric[j] && !record.cells[j].empty()) return true;
  }
  return std::ranges::count(record.cells, "") == record.width() - 1;
}

/// The line of the first record from `record` on that is neither a note nor a comment.
std::optional<Index> line_of_next_row(Record record, Records rest, const ColumnLayout& layout) {
  do {
    if (!record.comment && !is_note(record, layout)) return record.line;
  } while (rest.next(record));
  return std::nullopt;
}

/// As where files were joined, each perhaps after a byte-order mark.
bool repeats_header(const Record& record, const ColumnLayout& layout) {
  const std::vector<std::string>& headings = layout.headings;
  if (headings.size() < 2) return false;
  for (Index j = layout.width - 1; j > 0; --j) {
    if (record.cell(j) != headings[j]) return false;
  }
  return without_byte_order_mark(record.cells[0]) == headings[0];
}

/// Such as "#,0.5".
bool is_marked_row(const Record& comment, const ColumnLayout& layout) {
  return layout.separator != Records::kBlanks && comment.line >= layout.first_line &&
         starts_with_bare_mark(comment) && comment.fits(layout.width);
}

/// Such as "#3,0.5", where the first column may hold labels.
bool may_be_labelled_row(const Record& comment, const ColumnLayout& layout) {
  if (comment.cells.empty()) return false;
  const bool is_bare_mark = comment.cells[0].size() == 1 && layout.separator == Records::kBlanks;
  if (layout.width == 1 || !comment.fits(layout.width) || is_bare_mark) return false;
  return has_value(comment) ? comment.line + 1 >= layout.first_line
                            : comment.line >= layout.first_line && !comment.text.starts_with("# ");
}

/// Puts categories that are numbers in ascending order.
void sort_by_value(ColumnTable::Categories& categories, ColumnTable::Spelling spelling) {
  std::multimap<double, size_t> by_value;
  for (const std::string& name : categories.names) by_value.emplace(read_datum(name).value, by_value.size());
  std::vector<std::string> names;
  std::vector<double> moved(categories.names.size());
  double previous = NAN;
  for (const auto& [value, place] : by_value) {
    if (std::exchange(previous, value) != value || spelling == ColumnTable::Spelling::kAsWritten)
      names.push_back(categories.names[place]);
    moved[place] = static_cast<double>(names.size() - 1);
  }
  categories.names = std::move(names);
  for (double& place : categories.places)
    place = std::isnan(place) ? place : moved[static_cast<size_t>(place)];
}

std::string names_of(const std::vector<Column>& columns) {
  constexpr Index kMostShown = 30;  // What fits a few lines of a terminal.
  std::string names;
  for (Index shown = 0; const Column& column : columns) {
    if (column.name.empty()) continue;
    if (shown++ == kMostShown) return names + ", ...";
    names.append(names.empty() ? "" : ", ").append(in_quotes(column.name));
  }
  return names;
}

}  // namespace

std::string title_of(const Column& column) {
  return fmt::format("column {}{}", column.number,
                     column.name.empty() ? "" : " (" + in_quotes(column.name) + ")");
}

/// Calls visit(record) for each row, and as a comment for each title and note too. A row may lack the empty
/// cells at its end.
void ColumnTable::visit_rows(const auto& visit) const {
  Records records(file_.text(), layout_.separator);
  Index rows = 0, gaps = 0;
  std::optional<Index> row_ahead = 0;  // Kept, so that no line is looked ahead at twice.
  Record gap, record;
  for (bool after_blank = false; records.next_line(record, layout_.width);) {
    // As pandas writes it in a single column.
    const bool is_missing_value =
        record.cells.empty() && record.text.starts_with('"') && (record.written == 1 || layout_.width == 1);
    file_.throw_if_interrupted();
    if (record.comment && is_marked_row(record, layout_)) record.comment = false;
    if (record.comment) {
      visit(record);
    } else if (record.line < layout_.first_line && !(is_missing_value && layout_.headings.empty())) {
      if (!record.cells.empty()) visit(Record{.line = record.line, .comment = true});
    } else if (record.cells.empty() && !is_missing_value) {
      if (!std::exchange(after_blank, true) && gaps == 0) gap = record;
    } else {
      if (after_blank && rows > 0 && !is_missing_value && record.line > row_ahead)
        row_ahead = line_of_next_row(record, records, layout_);
      if (!row_ahead) {
        do visit(Record{.line = record.line, .comment = true});
        while (records.next(record));
        break;
      }
      if (!record.fits(layout_.width)) {
        const Index cells = record.width() > layout_.width ? record.width() : record.written;
        refuse_length(file_, {record.line, cells}, {layout_.width_line, layout_.width});
      }
      gaps += std::exchange(after_blank, false) && rows > 0 ? 1 : 0;
      ++rows;
      visit(record);
    }
  }
  const bool double_spaced = gaps > 1 && gaps == rows - 1;
  if (layout_.width == 1 && gaps > 0 && !double_spaced)
    file_.fail("line {} is empty, which in a single column is a missing value. Fill it or remove it",
               gap.line);
}

/// Refuses a file past the limits, before any memory is taken.
Index ColumnTable::most_rows() const {
  const std::string_view text = file_.text();
  const Index width = std::max<Index>(1, layout_.columns_of_numbers());
  const Index limit = std::min(kMaxDataRows, kMaxDataNumbers / width);
  Index rows = 1 + (text.find('\n') == text.npos ? std::ranges::count(text, '\r') : count_line_feeds(text));
  if (rows > limit) {
    rows = 0;
    Records lines(text, Records::kWholeLine);
    for (Record line; rows <= limit && lines.next(line);)
      rows += !line.comment && line.line >= layout_.first_line ? 1 : 0;
  }
  if (rows > limit) {
    file_.fail("there are more than {} rows, and data may have {} rows and {} numbers", limit, kMaxDataRows,
               kMaxDataNumbers);
  }
  return std::min(rows, std::ssize(text) / layout_.width + 1);
}

ColumnTable::ColumnTable(InputFile file, HeaderChoice header)
    : file_(std::move(file)), layout_(find_columns(file_, header)) {
  const Index room = most_rows();
  for (Index j = 0; j < layout_.width; ++j) {
    columns_.push_back({.number = j + 1,
                        .name = layout_.headings.empty() ? "" : layout_.headings[j],
                        .marks = DecimalMarks(layout_.separator)});
  }
  std::vector<ColumnFiller> fillers;
  for (Column& column : columns_) fillers.emplace_back(column, room);
  Index doubtful_comment = 0;
  visit_rows([&](const Record& record) {
    if (record.comment) {
      if (record.line != layout_.header_line) skipped_lines_.push_back(record.line);
      if (doubtful_comment == 0 && may_be_labelled_row(record, layout_)) doubtful_comment = record.line;
      return;
    }
    if (!header.stated && repeats_header(record, layout_)) {
      file_.fail("line {} repeats the header on line {}. Remove it, or if there is no header, {}",
                 record.line, layout_.header_line, header.how_to_deny());
    }
    for (Index j = 0; j < layout_.width; ++j) fillers[j].add(record.cell(j), rows_, record.line);
    if (rows_++ == 0) first_row_line_ = record.line;
  });
  if (rows_ == 0) file_.fail("there is a header, but no row below it");
  if (doubtful_comment != 0 && columns_[0].has(Datum::kWord)) refuse_commented_row(file_, doubtful_comment);
  classify();
}

void ColumnTable::classify() {
  DecimalMarks of_file(layout_.separator);
  bool before_names = !layout_.headings.empty();
  for (Column& column : columns_) {
    // pandas gives this name to row names that it has read as a column.
    before_names = before_names && (column.name.empty() || column.name.starts_with("Unnamed: 0"));
    const bool is_empty = column.values.empty() && !column.has(Datum::kWord);
    if (is_empty && column.name.empty() && column.first[Datum::kMissing].text.empty()) {
      column.kind = Column::Kind::kMargin;
    } else if (before_names) {
      column.kind = Column::Kind::kRowNames;
    } else if (column.values.empty() && column.plain_word_lead > 0) {
      column.kind = Column::Kind::kText;
    }
    if (!column.has(Datum::kWord)) of_file.merge(column.marks);
  }
  for (Column& column : columns_) column.marks.learn_from(of_file);
}

const Column& ColumnTable::find(const ColumnKey& key) const {
  if (const auto* number = std::get_if<Index>(&key)) {
    if (*number < 1 || *number > layout_.width)
      file_.fail("there is no column {}: they count from 1 to {}", *number, layout_.width);
    return columns_[*number - 1];
  }
  const std::string_view name = trimmed(std::get<std::string>(key));
  if (layout_.headings.empty())
    file_.fail("there is no header, so no column is named {}. Give its number, from 1", in_quotes(name));
  for (const bool exact : {true, false}) {
    const auto matches = [&](const Column& column) {
      return !name.empty() && (exact ? column.name == name : lower_case(column.name) == lower_case(name));
    };
    const auto found = std::ranges::find_if(columns_, matches);
    if (found == columns_.end()) continue;
    const auto other = std::find_if(found + 1, columns_.end(), matches);
    if (other == columns_.end()) return *found;
    file_.fail("the heading {} is that of both column {} and column {}. Give the number of one",
               in_quotes(name), found->number, other->number);
  }
  file_.fail("there is no column {}; the choices are {}", in_quotes(name), names_of(columns_));
}

const std::vector<double>& ColumnTable::numbers(const Column& column, std::string_view advice,
                                                Missing missing) const {
  if (column.kind == Column::Kind::kRowNames) file_.fail("{} holds the names of the rows", title_of(column));
  if (column.kind == Column::Kind::kText) {
    const auto [text, line] = column.first[Datum::kWord];
    file_.fail("{} holds text, such as {} on line {}", title_of(column), in_quotes(text), line);
  }
  Column::Cell fault;
  for (const Datum::Kind kind : {Datum::kWord, Datum::kMissing, Datum::kTruth}) {
    const bool is_fault = column.has(kind) && (kind != Datum::kTruth || column.has(Datum::kNumber)) &&
                          (kind != Datum::kMissing || missing == Missing::kRefused);
    if (is_fault && (fault.line == 0 || column.first[kind].line < fault.line)) fault = column.first[kind];
  }
  if (fault.line != 0) {
    const bool may_be_header =
        fault.line == first_row_line_ && !layout_.headings.empty() && is_word(fault.text);
    file_.fail("line {}, {}: {}{}{}", fault.line, title_of(column), why_no_number(fault.text), advice,
               may_be_header ? ". If this line is the header, leave an empty line above it" : "");
  }
  column.marks.check(file_);
  return column.values;
}

ColumnTable::Categories ColumnTable::categories(const Column& column, Spelling spelling) const {
  Categories all;
  all.places.reserve(rows_);
  std::unordered_map<std::string_view, double> known;
  visit_rows([&](const Record& record) {
    if (record.comment) return;
    const auto [entry, is_new] = known.try_emplace(record.cell(column.number - 1), NAN);
    if (is_new && read_datum(entry->first).kind != Datum::kMissing) {
      entry->second = static_cast<double>(all.names.size());
      all.names.push_back(unescaped(entry->first));
    }
    all.places.push_back(entry->second);
  });
  if (column.has(Datum::kWord) || column.has_codes) return all;
  column.marks.check(file_);
  sort_by_value(all, spelling);
  return all;
}

}  // namespace pirp::io

#include "host/io/read/text/records.hpp"

#include <algorithm>

#include "host/io/format/strings.hpp"

namespace pirp::io {
namespace {

bool starts_comment(std::string_view text) {
  return text.starts_with('#') || text.starts_with('%') || text.starts_with("//");
}

/// Such as |---|:---:| or ----+----, which Markdown and databases draw below a header.
bool is_rule(std::string_view line) {
  return std::ranges::all_of(
             line, [](char c) { return c == '-' || c == '|' || c == '+' || c == ':' || c == ' '; }) &&
         line.find_first_of("|+") != line.npos && line.find("---") != line.npos;
}

/// Cuts a comment that follows a number, as in "0.5 # remark".
void cut_trailing_comment(std::vector<std::string_view>& cells, size_t columns, char separator) {
  for (size_t k = columns == 1 ? 0 : 1; k < cells.size(); ++k) {
    const size_t mark = cells[k].find('#');
    if (mark == std::string_view::npos || marks_missing(cells[k])) continue;
    if (cells[k].size() == 1 && separator != Records::kBlanks) continue;  // A name, as on a keypad.
    const auto before = trimmed(cells[k].substr(0, mark));
    if ((before.empty() && k < columns) || !parse_cell(before.empty() ? cells[k - 1] : before)) continue;
    cells[k] = before;
    cells.resize(k + 1);
  }
}

}  // namespace

Records::Records(std::string_view text, char separator, Index first_line)
    : at_(text.begin()), end_(text.end()), separator_(separator), line_(first_line) {
  for (const unsigned char c : {'\n', '\r', separator, separator == kBlanks ? '\t' : separator})
    ends_cell_[c] = true;
}

inline void Records::skip_blanks() {
  while (at_ != end_ && (*at_ == ' ' || (*at_ == '\t' && separator_ != '\t'))) ++at_;
}

inline std::string_view Records::next_cell() {
  const auto ends_cell = [&](unsigned char c) { return ends_cell_[c]; };
  const char* start = at_;
  if (at_ != end_ && *at_ == '"') {
    const char* quote = std::find(start + 1, end_, '"');
    while (end_ - quote > 1 && quote[1] == '"') quote = std::find(quote + 2, end_, '"');
    if (quote != end_) {
      at_ = quote + 1;
      if (separator_ != kBlanks) skip_blanks();
      if (at_ == end_ || ends_cell(*at_)) {
        line_ += std::count(start, quote, '\n');
        return trimmed({start + 1, quote});
      }
    }
  }
  at_ = std::find_if(start, end_, ends_cell);
  const bool bare = at_ != start && *start > ' ' && at_[-1] > ' ';
  return bare ? std::string_view(start, at_) : trimmed({start, at_});
}

/// Reads the cells of a line and its ending. Returns the line.
inline std::string_view Records::split_line(std::vector<std::string_view>& cells) {
  cells.clear();
  skip_blanks();
  const char* start = at_;
  while (true) {
    const std::string_view cell = next_cell();
    cells.emplace_back(cell.data(), cell.size());
    if (at_ == end_ || *at_ == '\n' || *at_ == '\r') break;
    ++at_;
    skip_blanks();
  }
  const std::string_view line(start, at_);
  if (at_ != end_) at_ += rest().starts_with("\r\n") ? 2 : 1;
  ++line_;
  return line;
}

bool Records::next_line(Record& record, Index columns) {
  if (at_ == end_) return false;
  record.line = line_;
  record.text = split_line(record.cells);
  record.comment = starts_comment(record.text) && !marks_missing(record.cells[0]);
  if (!record.comment && record.text.find('#') != std::string_view::npos)
    cut_trailing_comment(record.cells, columns, separator_);
  record.written = record.width();
  if (is_rule(record.text)) record.cells.clear();
  while (!record.cells.empty() && record.cells.back().empty()) record.cells.pop_back();
  if (separator_ == kBlanks && !record.text.ends_with('"')) record.written = record.width();
  return true;
}

bool Records::next(Record& record) {
  for (record.after_blank = false; next_line(record); record.after_blank = true) {
    if (!record.cells.empty()) return true;
  }
  return false;
}

std::vector<Record> Records::take_all() {
  std::vector<Record> records;
  for (Record record; next(record);) {
    if (!record.comment) records.push_back(record);
  }
  return records;
}

bool starts_with_bare_mark(const Record& record) {
  return record.comment && record.width() > 1 && is_one_of(record.cells[0], {"#", "%", "//"});
}

Index count_line_feeds(std::string_view text) {
  Index count = 0;
  for (size_t at = 0; (at = text.find('\n', at)) != std::string_view::npos; ++at) ++count;
  return count;
}

}  // namespace pirp::io

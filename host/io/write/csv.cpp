#include <charconv>

#include "host/io/write/tables.hpp"
#include "host/io/write/tidy_table.hpp"
#include "pirp/io.hpp"

namespace pirp::io {
namespace {

/// An apostrophe keeps a spreadsheet from running the text as a formula.
void append_text(std::string& csv, std::string_view text) {
  const bool formula = text.find_first_of("=+-@\t\r") == 0 &&
                       (!parse_number(text) || text.find('/') != std::string_view::npos);
  const bool enclosed = formula || text.find_first_of(",;\"\t\r\n") != std::string_view::npos;
  csv += formula ? "\"'" : enclosed ? "\"" : "";
  for (const char c : text) csv.append(c == '"' ? 2 : 1, c);
  if (enclosed) csv += '"';
}

void append_cell(std::string& csv, const TidyCell& cell) {
  char buffer[32];
  if (const auto* number = std::get_if<double>(&cell))
    csv.append(buffer, std::to_chars(buffer, std::end(buffer), *number).ptr);
  if (const auto* count = std::get_if<Index>(&cell)) csv += std::to_string(*count);
  if (const auto* flag = std::get_if<bool>(&cell)) csv += *flag ? "true" : "false";
  if (const auto* text = std::get_if<std::string_view>(&cell)) append_text(csv, *text);
}

}  // namespace

std::string to_csv(const Report& report) {
  const TidyTable table = tidy_table(report);
  std::string csv;
  for (size_t line = 0; line <= table.rows; ++line) {
    for (const auto& column : table.columns) {
      append_cell(csv, line == 0 ? TidyCell(column.name) : column.cells[line - 1]);
      csv += &column == &table.columns.back() ? '\n' : ',';
    }
  }
  return csv;
}

}  // namespace pirp::io

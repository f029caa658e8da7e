// A matrix in nested brackets, as NumPy, PyTorch, Python and JSON print it.
#include <algorithm>

#include "host/io/read/matrix_formats.hpp"
#include "host/io/read/text/cells.hpp"

namespace pirp::io {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";

/// The same numbers, a row on each line. A row that was wrapped stays on the line where it began.
std::string without_brackets(const InputFile& file) {
  const std::string_view text = file.text();
  const size_t start = text.find('[');
  std::string rows(std::ranges::count(text.substr(0, start), '\n'), '\n');
  Index depth = 0, lines_owed = 0;
  for (size_t at = start; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '[' && ++depth > 2) file.fail("has more than two axes. Save a batch with numpy.save");
    if (c == ']' && --depth == 0) {
      if (text.find('[', at) != text.npos)
        file.fail("holds more than one array. Give each a file of its own");
      return rows;
    }
    if (c == '\n') ++lines_owed;
    if (c == '[' && depth == 2)
      rows.append(std::max<Index>(std::exchange(lines_owed, 0), rows.empty() || rows.back() == '\n' ? 0 : 1),
                  '\n');
    const bool parts_cells = c == '[' || c == ']' || c == ',' || kBlanks.find(c) != kBlanks.npos;
    if (!parts_cells && depth < 2)
      file.fail("has {} between its rows", in_quotes(text.substr(at, text.find_first_of("[\r\n", at) - at)));
    if (depth == 2) rows += parts_cells ? ' ' : c;
  }
  file.fail("is truncated: a bracket is never closed");
}

}  // namespace

bool is_printed_array(const InputFile& file) {
  constexpr size_t kBracketWithin = 1024;  // A title or "array(" may come before it.
  const std::string_view head = file.text().substr(0, kBracketWithin);
  const size_t start = head.find('['), number = head.find_first_not_of("[ \t\r\n", start);
  if (number == head.npos || std::ranges::count(head.substr(start, number - start), '[') < 2) return false;
  const auto is_number_start = [](char c) { return is_digit(c) || c == '.' || c == '-'; };
  for (size_t at = 0; at < start; at = head.find('\n', at) == head.npos ? start : head.find('\n', at) + 1) {
    if (is_number_start(head[at])) return false;
  }
  return is_number_start(head[number]) || head.substr(number).starts_with("nan");
}

std::vector<Matrix> read_printed_array(const InputFile& file, const ReadOptions& options) {
  if (file.text().find("...", file.text().find('[')) < file.text().rfind(']'))
    file.fail("was abridged when it was printed, as its \"...\" shows. Save it with numpy.save");
  InputFile rows = InputFile::holding(without_brackets(file), file.name);
  rows.interrupt = file.interrupt;
  ReadOptions as_array = options;
  as_array.header = options.header.value_or(false);
  as_array.labels = options.labels.value_or(false);
  return read_table(rows, as_array);
}

}  // namespace pirp::io

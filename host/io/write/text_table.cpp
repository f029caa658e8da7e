#include "host/io/write/text_table.hpp"

#include <algorithm>

#include "host/io/format/strings.hpp"

namespace pirp::io {
namespace {

/// Counts the bytes that start a character in UTF-8.
size_t characters(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

void TextTable::set(std::string_view heading, std::string cell, Align align) {
  auto column = std::ranges::find_if(columns_, [&](const Column& known) {
    return known.cells[0] == heading && known.cells.size() <= rows_;
  });
  if (column == columns_.end()) column = columns_.insert(column, {align, {std::string(heading)}});
  column->cells.resize(rows_);
  column->cells.push_back(std::move(cell));
}

std::string TextTable::text() const {
  std::vector<std::string> lines(rows_ + 1);
  for (const auto& [align, cells] : columns_) {
    size_t width = 0;
    for (const auto& cell : cells) width = std::max(width, characters(cell));
    for (size_t row = 0; row <= rows_; ++row) {
      const std::string cell = row < cells.size() ? without_controls(cells[row]) : "";
      const std::string padding(width - characters(cell), ' ');
      lines[row].append("  ").append(align == Align::kRight ? padding + cell : cell + padding);
    }
  }
  std::string text;
  for (const auto& line : lines) text.append(line, 0, line.find_last_not_of(' ') + 1).append("\n");
  return columns_.empty() ? "" : text;
}

}  // namespace pirp::io

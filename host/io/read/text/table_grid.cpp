#include "host/io/read/text/table_grid.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "common/invariant.hpp"
#include "host/io/read/text/faulty_lines.hpp"
#include "host/io/read/text/printed_rounding.hpp"
#include "host/system/resources.hpp"

namespace pirp::io {
namespace {

double value_of(std::string_view cell) { return parse_cell(cell).value_or(NAN); }

bool has_point(const Record& record) {
  return std::ranges::any_of(record.cells.back(),
                             [](char c) { return c == '.' || c == ',' || c == 'e' || c == '%'; });
}

/// Lines of a large file, for one thread to parse.
struct Block {
  const char* start;
  Index row;
  bool plain = false;  ///< Each line holds one row of plain numbers.
  bool all_have_points = true;
};

/// The last block only marks the end of the one before it.
std::vector<Block> split_into_blocks(std::string_view text, Index first_row) {
  constexpr size_t kBlockBytes = 1 << 19;  // Enough to outweigh handing it to a thread.
  std::vector<Block> blocks = {{text.begin(), first_row}};
  for (size_t at = 0, end = 0; (end = text.find('\n', at + kBlockBytes)) < text.size(); at = end + 1) {
    const Index lines = count_line_feeds(text.substr(at, end + 1 - at));
    blocks.push_back({text.begin() + end + 1, blocks.back().row + lines});
  }
  return blocks;
}

class GridReader {
 public:
  GridReader(const InputFile& file, std::optional<bool> header, TableGrid& grid)
      : file_(file), header_(header), grid_(grid) {}

  void read() {
    const TableStart& start = grid_.start;
    Records records(file_.text(), start.separator);
    bool blocks_tried = false;
    for (Record record; records.next(record);) {
      file_.throw_if_interrupted();
      start.arrange(record);
      if (record.comment || (record.line < start.line && record.line != start.header_line))
        grid_.skipped_lines.push_back(record.line);
      if (record.line + 1 == start.line) {
        const Index names = record.width() - (starts_with_bare_mark(record) ? 1 : 0);
        grid_.may_have_header_above = names >= start.width - start.margin;
      }
      if (record.comment) {
        if (record.width() > 2 && is_row(record))
          grid_.commented_rows.push_back({record.line, record.width()});
      } else if (record.line == start.line) {
        grid_.first = record;
      } else if (record.line > start.line) {
        if (record.after_blank && is_word(record.cells[0]) && only_notes_follow(record, records)) {
          do grid_.skipped_lines.push_back(record.line);
          while (records.next(record));
          break;
        }
        if (grid_.rows() == 0) add_first_row(record.width());
        add_row(record);
        if (const auto mark = grid_.marks.settled(); mark && !std::exchange(blocks_tried, true))
          add_plain_blocks(records, *mark);
      }
    }
    if (grid_.rows() == 0) add_first_row(grid_.first.width());
  }

 private:
  /// Notes below the table, such as its source.
  [[nodiscard]] bool only_notes_follow(Record record, Records rest) const {
    const Index numbers_in_row = std::max<Index>(2, grid_.first.width() - 1);
    do {
      const bool is_note =
          record.width() == grid_.first.width()
              ? std::ranges::all_of(record.cells, is_word)
              : is_word(record.cells[0]) && !is_row(record) && numbers_in_a_run(record) < numbers_in_row;
      if (!is_note && !record.comment) return false;
    } while (rest.next(record));
    return true;
  }

  void add_first_row(Index second_width) {
    Record& first = grid_.first;
    // R, and pandas when it prints, leave out the heading of the labels.
    const bool lacks_corner = second_width == first.width() + 1 && grid_.start.header.empty() &&
                              header_.value_or(first.width() > 1 && is_numbering(first.cells));
    // A line without a label had nothing to move to the front.
    if (lacks_corner && grid_.start.labels_last)
      std::rotate(first.cells.begin(), first.cells.begin() + 1, first.cells.end());
    if (lacks_corner) first.cells.insert(first.cells.begin(), std::string_view());
    grid_.width = first.width();
    file_.check_shape(1, grid_.width);
    reserve();
    resize(1);
    begin_row(0, first);
    for (Index j = 1; j < grid_.width; ++j) grid_.values[j] = value_of(first.cells[j]);
  }

  void add_row(const Record& record) {
    const Index width = grid_.width;
    if (record.width() != width) {
      const bool may_lack_corner = grid_.rows() == 1 && record.width() == width + 1 && !header_ &&
                                   is_word(record.cells[0]) && !std::isnan(grid_.at(0, 0));
      refuse_length(file_, {record.line, record.width()}, {grid_.first.line, width},
                    may_lack_corner ? ". If that is a header without its corner, pass `header`" : "");
    }
    const Index i = grid_.rows();
    resize(i + 1);
    double* row = begin_row(i, record);
    const auto mark = grid_.marks.settled();
    const Index plain = mark ? parse_plain(Cells(record.cells).subspan(1), *mark, row + 1) : 0;
    for (Index j = 1 + plain; j < width; ++j) {
      row[j] = value_of(record.cells[j]);
      grid_.accept(file_, i, j, record.cells[j], "");
    }
    grid_.all_have_points = grid_.all_have_points && has_point(record);
  }

  /// The bulk of a large file, on all cores. Leaves `records` at the first block that is not plain.
  void add_plain_blocks(Records& records, char mark) {
    const std::string_view text = records.rest();
    std::vector<Block> blocks = split_into_blocks(text, grid_.rows());
    const Index reserved_rows = static_cast<Index>(grid_.values.capacity()) / grid_.width;
    if (blocks.size() == 1 || blocks.back().row > reserved_rows) return;
    const Index line_offset = records.line() - grid_.rows();
    resize(blocks.back().row);
#pragma omp parallel for schedule(dynamic) num_threads(system::thread_count())
    for (size_t k = 1; k < blocks.size(); ++k) parse_block(blocks[k - 1], blocks[k], line_offset, mark);

    auto block = blocks.begin();
    for (; block->plain; ++block) grid_.all_have_points = grid_.all_have_points && block->all_have_points;
    resize(block->row);
    records = Records({block->start, text.end()}, grid_.start.separator, block->row + line_offset);
  }

  /// Row i is on line i + line_offset, for as long as the lines are plain.
  void parse_block(Block& block, const Block& next, Index line_offset, char mark) {
    if (file_.is_interrupted()) return;
    const Index width = grid_.width;
    Records records({block.start, next.start}, grid_.start.separator, block.row + line_offset);
    Index i = block.row;
    for (Record record; i < next.row && records.next(record); ++i) {
      grid_.start.arrange(record);
      if (record.comment || record.line != i + line_offset || record.width() != width) return;
      if (parse_plain(Cells(record.cells).subspan(1), mark, begin_row(i, record) + 1) != width - 1) return;
      if (block.all_have_points && !has_point(record)) block.all_have_points = false;
    }
    block.plain = i == next.row && records.rest().empty();
  }

  /// Keeps all of a row but its values after the first. Returns the place for its values.
  double* begin_row(Index i, const Record& record) {
    grid_.lines[i] = record.line;
    grid_.first_cells[i] = record.cells[0];
    grid_.half_last_places[i] = half_last_place(record.cells);
    double* row = &grid_.values[i * grid_.width];
    row[0] = value_of(record.cells[0]);
    return row;
  }

  /// Takes room for the whole file at once. A cell and its separator take at least two bytes.
  void reserve() {
    const auto text = file_.text();
    const Index lines = count_line_feeds(text) + 2;
    const double cells = std::min(static_cast<double>(lines) * grid_.width, text.size() / 2.0 + 1);
    file_.check_memory(cells * sizeof(double));
    grid_.values.reserve(cells);
    prefer_huge_pages(grid_.values.data(), grid_.values.capacity() * sizeof(double));
    const size_t most_rows = cells / grid_.width + 1;
    grid_.lines.reserve(most_rows);
    grid_.first_cells.reserve(most_rows);
    grid_.half_last_places.reserve(most_rows);
  }

  void resize(Index rows) {
    grid_.values.resize(rows * grid_.width);
    grid_.lines.resize(rows);
    grid_.first_cells.resize(rows);
    grid_.half_last_places.resize(rows);
  }

  const InputFile& file_;
  std::optional<bool> header_;
  TableGrid& grid_;
};

}  // namespace

void TableGrid::accept(const InputFile& file, Index i, Index j, std::string_view cell,
                       std::string_view advice) {
  if (!(at(i, j) >= 0)) {
    const bool may_be_list = at(i, j) < 0 || is_word(cell);
    file.fail(
        "line {}, {}: {}{}{}", lines[i], name_of_column(j),
        at(i, j) < 0 ? in_quotes(cell) + " is negative" : why_no_number(cell), advice,
        may_be_list ? ". If each line is an observation, pass `input` and `output` with their columns" : "");
  }
  marks.add(cell, lines[i]);
}

std::string TableGrid::name_of_column(Index j) const {
  return fmt::format("column {}", start.margin + (!start.labels_last ? j + 1 : j == 0 ? width : j));
}

TableGrid read_grid(const InputFile& file, std::optional<bool> header, bool labels_last) {
  const TableStart start = find_table(file, labels_last);
  TableGrid grid{start, DecimalMarks(start.separator)};
  GridReader(file, header, grid).read();
  invariant(grid.rows() > 0 && grid.width > 0, "a table that was found has a first row");
  return grid;
}

}  // namespace pirp::io

// Text tables. Whether the first line and the first column are names is decided last, from the numbers.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "host/io/numbers.hpp"
#include "host/io/readers.hpp"
#include "host/io/row_sums.hpp"
#include "host/io/table_start.hpp"

namespace pirp::io {
namespace {

constexpr double kNoNumber = NAN;

/// A heading that people give to a column of row names.
bool heads_labels(std::string_view cell) {
  constexpr std::array kWords = {"condition", "dose",     "id",     "in",    "index",
                                 "input",     "inputs",   "label",  "level", "name",
                                 "row",       "stimulus", "symbol", "theta", "unnamed: 0"};
  return std::ranges::count(kWords, lower_case(cell)) > 0 || cell.find('\\') != std::string_view::npos;
}

bool heads_total(std::string_view cell) {
  constexpr std::array kWords = {"all", "grand total", "sum", "total", "totals"};
  return std::ranges::count(kWords, lower_case(cell)) > 0;
}

bool increasing(Cells cells) {
  return std::ranges::adjacent_find(cells, [](auto a, auto b) {
           return !(parse_cell(a).value_or(kNoNumber) < parse_cell(b).value_or(kNoNumber));
         }) == cells.end();
}

bool has_point(const Record& record) {
  return std::ranges::any_of(record.cells.back(), [](char c) { return c == '.' || c == ',' || c == 'e'; });
}

bool distinct(Cells cells) {
  std::vector<std::string_view> sorted(cells.begin(), cells.end());
  std::ranges::sort(sorted);
  return std::ranges::adjacent_find(sorted) == sorted.end();
}

class TableReader {
 public:
  TableReader(const InputFile& file, const ReadOptions& options)
      : file_(file), options_(options), start_(find_table(file)), marks_(start_.separator) {}

  Matrix read() {
    read_records();
    if (start_.header.empty() && first_line_is_header()) {
      start_.header = first_.cells;
      top_ = 1;
    }
    if (top_ == rows()) file_.fail("there is a header, but no row below it");
    left_ = first_column_is_labels() ? 1 : 0;
    accept_first_line_and_column();
    marks_.check(file_);
    return to_matrix();
  }

 private:
  [[nodiscard]] Index rows() const { return std::ssize(lines_); }
  [[nodiscard]] double at(Index i, Index j) const { return grid_[i * width_ + j]; }
  [[nodiscard]] Cells first_column(Index top) const { return Cells(first_cells_).subspan(top); }

  void read_records() {
    Records records(file_.text(), start_.separator);
    bool shared_out = false;
    for (Record record; records.next(record);) {
      remove_margin(record, start_.margin);
      if (record.comment) {
        if (record.width() > 2 && is_row(record) && record.cells[0].size() > 1)
          commented_rows_.emplace_back(record.line, record.width());
      } else if (record.line == start_.line) {
        first_ = record;
      } else if (record.line > start_.line) {
        if (record.after_blank && is_word(record.cells[0]) && only_notes_follow(record, records)) break;
        if (rows() == 0) begin(record.width());
        add_row(record);
        if (const auto mark = marks_.settled(); mark && !std::exchange(shared_out, true))
          add_plain_blocks(records, *mark);
      }
    }
    if (rows() == 0) begin(first_.width());
  }

  /// Notes below the table, such as its source.
  [[nodiscard]] bool only_notes_follow(Record record, Records rest) const {
    do {
      const bool is_note = record.width() == first_.width() ? std::ranges::all_of(record.cells, is_word)
                                                            : is_word(record.cells[0]) && !is_row(record);
      if (!is_note && !record.comment) return false;
    } while (rest.next(record));
    return true;
  }

  void begin(Index second_width) {
    // R, and pandas when it prints, leave out the heading of the labels.
    const bool lacks_corner = second_width == first_.width() + 1 && start_.header.empty() &&
                              options_.header.value_or(first_.width() > 1 && is_numbering(first_.cells));
    if (lacks_corner) first_.cells.insert(first_.cells.begin(), std::string_view());
    width_ = first_.width();
    file_.check_shape(1, width_);
    const auto text = file_.text();
    const Index lines = count_line_feeds(text) + 2;
    const double cells = std::min(static_cast<double>(lines) * width_, text.size() / 2.0 + 1);
    file_.check_memory(cells * sizeof(double));
    grid_.reserve(cells);
    prefer_huge_pages(grid_.data(), grid_.capacity() * sizeof(double));
    const size_t most_rows = cells / width_ + 1;
    lines_.reserve(most_rows), half_units_.reserve(most_rows), first_cells_.reserve(most_rows);
    resize(1);
    note_row(0, first_);
    for (Index j = 1; j < width_; ++j) grid_[j] = parse_cell(first_.cells[j]).value_or(kNoNumber);
  }

  void add_row(const Record& record) {
    if (record.width() != width_) {
      file_.fail("line {} has {} cell{}, but line {} has {}", record.line, record.width(),
                 record.width() == 1 ? "" : "s", first_.line, width_);
    }
    const Index i = rows();
    resize(i + 1);
    note_row(i, record);
    double* row = &grid_[i * width_];
    const auto mark = marks_.settled();
    const Index plain = mark ? parse_plain(Cells(record.cells).subspan(1), *mark, row + 1) : 0;
    for (Index j = 1 + plain; j < width_; ++j) {
      row[j] = parse_cell(record.cells[j]).value_or(kNoNumber);
      accept(i, j, record.cells[j], j + 1 == width_ && std::isnan(at(0, j)) ? kPlaceAdvice : "");
    }
    all_have_points_ = all_have_points_ && has_point(record);
  }

  void resize(Index rows) {
    grid_.resize(rows * width_), lines_.resize(rows), first_cells_.resize(rows), half_units_.resize(rows);
  }

  /// The bulk of a large file, on all cores. Leaves `records` at the first block that holds anything but one
  /// row of plain numbers on each line.
  void add_plain_blocks(Records& records, char mark) {
    constexpr size_t kBlockBytes = 1 << 19;
    struct Block {
      const char* start;
      Index row;
      bool plain = false, all_have_points = true;
    };
    const std::string_view text = records.rest();
    std::vector<Block> blocks = {{text.begin(), rows()}};
    for (size_t at = 0, end = 0; (end = text.find('\n', at + kBlockBytes)) < text.size(); at = end + 1) {
      blocks.push_back(
          {text.begin() + end + 1, blocks.back().row + count_line_feeds(text.substr(at, end + 1 - at))});
    }
    if (blocks.size() == 1 || blocks.back().row > static_cast<Index>(grid_.capacity()) / width_) return;
    const Index line_offset = records.line() - rows();
    resize(blocks.back().row);
#pragma omp parallel for schedule(dynamic)
    for (size_t k = 1; k < blocks.size(); ++k) {
      Block& block = blocks[k - 1];
      Records part({block.start, blocks[k].start}, start_.separator, block.row + line_offset);
      Index i = block.row;
      for (Record record; i < blocks[k].row && part.next(record); ++i) {
        remove_margin(record, start_.margin);
        double* row = &grid_[i * width_];
        if (record.comment || record.line != i + line_offset || record.width() != width_ ||
            parse_plain(Cells(record.cells).subspan(1), mark, row + 1) != width_ - 1)
          break;
        note_row(i, record);
        if (block.all_have_points && !has_point(record)) block.all_have_points = false;
      }
      block.plain = i == blocks[k].row && part.rest().empty();
    }
    auto block = blocks.begin();
    for (; block->plain; ++block) all_have_points_ = all_have_points_ && block->all_have_points;
    resize(block->row);
    records = Records({block->start, text.end()}, start_.separator, block->row + line_offset);
  }

  void note_row(Index i, const Record& record) {
    grid_[i * width_] = parse_cell(record.cells[0]).value_or(kNoNumber);
    lines_[i] = record.line;
    first_cells_[i] = record.cells[0];
    half_units_[i] = half_last_place(record.cells);
  }

  void accept(Index i, Index j, std::string_view cell, std::string_view advice = "") {
    if (!(at(i, j) >= 0)) {
      file_.fail("line {}, column {}: {}{}", lines_[i], start_.margin + j + 1,
                 at(i, j) < 0 ? in_quotes(cell) + " is negative" : why_no_number(cell), advice);
    }
    marks_.add(cell, lines_[i]);
  }

  /// Whether the rows, or else the columns, of the block from (top, left) on sum to about 1.
  [[nodiscard]] bool is_stochastic(Index top, Index left) const {
    const auto near_one = [](double sum) { return std::abs(sum - 1) < 0.05; };
    std::vector<double> column_sums(width_ - left);
    bool by_rows = true;
    for (Index i = top; i < rows(); ++i) {
      double sum = 0;
      for (Index j = left; j < width_; ++j) sum += at(i, j), column_sums[j - left] += at(i, j);
      by_rows = by_rows && near_one(sum);
    }
    return by_rows || std::ranges::all_of(column_sums, near_one);
  }

  [[nodiscard]] bool first_line_is_header() const {
    if (options_.header) return *options_.header;
    const auto corner = first_.cells[0];
    const Index left = std::isnan(at(0, 0)) ? 1 : 0;
    const Cells names = Cells(first_.cells).subspan(left), below = first_column(1);
    if (rows() == 1 || names.empty() || marks_missing(corner) || std::ranges::any_of(names, is_word))
      return false;
    const bool numbering = names.size() > 1 && is_numbering(names);
    if (corner.empty()) {
      if (!distinct(below) || !distinct(names) || (!numbering && is_stochastic(0, 1))) return false;
      return is_word(below[0]) || is_numbering(below) || is_stochastic(1, 1);
    }
    if (names.size() < 2 || !increasing(names)) return false;
    if (numbering && left == 1 && (heads_labels(corner) || !std::ranges::any_of(below, is_word))) return true;
    const bool as_row = is_stochastic(0, left), as_header = is_stochastic(1, left);
    if (as_header && !as_row && (numbering || heads_labels(corner))) return true;
    const bool beyond_probabilities = names.size() > 2 && (at(0, left) < 0 || at(0, width_ - 1) > 1);
    const bool doubtful = numbering
                              ? all_have_points_ || (!as_row && counts_from(0, names))
                              : !as_row && (heads_labels(corner) || (as_header && beyond_probabilities));
    if (doubtful) {
      file_.fail(
          "line {} could be a row, or a header that numbers the columns. Pass `header` or `header=false`",
          first_.line);
    }
    return false;
  }

  [[nodiscard]] bool first_column_is_labels() const {
    if (options_.labels) return *options_.labels;
    if (width_ == 1) return false;
    const Cells cells = first_column(top_);
    Index numbers = 0;
    for (Index i = top_; i < rows(); ++i) numbers += std::isnan(at(i, 0)) ? 0 : 1;
    const auto& header = start_.header;
    const bool headed = std::ssize(header) == width_;
    if (headed && header[0].empty()) return true;
    if (numbers == 0) return std::ranges::any_of(cells, is_word);
    const bool named = headed && heads_labels(header[0]), numbering = is_numbering(cells);
    if (numbers < std::ssize(cells)) {
      return std::ranges::any_of(cells, is_word) && (named || (width_ > 2 && is_stochastic(top_, 1)));
    }
    // All are numbers: an index, or the value of a parameter, or simply the first output.
    if (width_ == 2 || (header.empty() && !numbering) || is_stochastic(top_, 0)) return false;
    if (named || (numbering && !header.empty() && !headed)) return true;
    if (is_stochastic(top_, 1) && (header.empty() ? all_have_points_ : distinct(cells))) return true;
    if (numbering ? cells.size() > 2 || (headed && cells.size() > 1)
                  : cells.size() > 3 && increasing(cells)) {
      file_.fail("column {} could be an output, or label the rows. Pass `labels` or `labels=false`",
                 start_.margin + 1);
    }
    return false;
  }

  void accept_first_line_and_column() {
    for (Index j = left_; j < width_ && top_ == 0; ++j) {
      const bool may_be_header =
          start_.header.empty() && std::isnan(at(0, j)) && !marks_missing(first_.cells[j]);
      accept(0, j, first_.cells[j],
             j == 0 && is_word(first_.cells[0]) ? kLabelsAdvice
             : may_be_header                    ? ". If the line is a header, pass `header`"
                                                : "");
    }
    for (Index i = 1; i < rows() && left_ == 0; ++i) {
      accept(i, 0, first_cells_[i], std::isnan(at(i, 0)) && is_word(first_cells_[i]) ? kLabelsAdvice : "");
    }
    for (const auto& [line, width] : commented_rows_) {
      if (left_ == 0 || width != width_ || line + 1 < start_.line) continue;
      file_.fail(
          "line {} could be a comment, or a row whose label starts like one. Quote the label, or remove the "
          "line",
          line);
    }
  }

  /// Whether the last of `count` rows or columns, which are `step` apart, holds the sums of the others.
  [[nodiscard]] bool ends_in_total(Index count, Index step, Index length, Index stride) const {
    for (Index k = 0; k < length; ++k) {
      const double* cell = &grid_[top_ * width_ + left_ + k * stride];
      double sum = 0;
      for (Index m = 0; m + 1 < count; ++m, cell += step) sum += *cell;
      if (std::abs(sum - *cell) > 0.02 * *cell) return false;
    }
    return count > 2;
  }

  [[nodiscard]] std::vector<std::string> names(Cells cells, bool shown) const {
    std::vector<std::string> texts;
    for (const auto cell : cells) {
      if (shown && !decode_utf8(cell))
        file_.fail("the label {} is not UTF-8 text. Save the file as \"CSV UTF-8\"", in_quotes(cell));
      texts.push_back(unescaped(cell));
    }
    return texts;
  }

  /// Reads the text a second time, which is rarely needed.
  [[nodiscard]] std::vector<double> printed_rounding(Index height, Index width) const {
    std::vector<PrintedRounding> inputs(options_.transpose ? width : height);
    Records records(file_.text(), start_.separator);
    Record record;
    for (Index i = 0; i < height && records.next(record);) {
      if (record.line != lines_[top_ + i]) continue;
      const Cells cells = Cells(record.cells).last(width_ - left_);
      for (Index j = 0; j < width; ++j) inputs[options_.transpose ? j : i].add(cells[j]);
      ++i;
    }
    std::vector<double> bounds(inputs.size());
    std::ranges::transform(inputs, bounds.begin(), &PrintedRounding::bound);
    return bounds;
  }

  Matrix to_matrix() {
    Index height = rows() - top_, width = width_ - left_;
    const auto& header = start_.header;
    const Cells headings = std::ssize(header) >= width ? Cells(header).last(width) : Cells();
    if (left_ == 1 && heads_total(first_cells_.back()) && ends_in_total(height, width_, width, 1)) --height;
    if (!headings.empty() && heads_total(headings.back()) && ends_in_total(width, 1, height, width_)) --width;

    // Rows that are only numbered have no labels to speak of.
    const auto labels_in = [&](Cells cells, Index count, bool shown) {
      return cells.empty() || counts_from(0, cells.first(count)) ? std::vector<std::string>()
                                                                 : names(cells.first(count), shown);
    };
    auto row_labels = labels_in(left_ == 1 ? first_column(top_) : Cells(), height, !options_.transpose);
    auto column_labels = labels_in(headings, width, options_.transpose);
    for (Index i = 0; i < height && (top_ > 0 || width < width_); ++i) {
      const double* from = grid_.data() + (top_ + i) * width_ + left_;
      if (from != &grid_[i * width]) std::copy(from, from + width, &grid_[i * width]);
    }
    Matrix matrix = dense_matrix(file_, height, width, std::move(grid_), options_.transpose);
    matrix.labels = std::move(row_labels);
    matrix.column_labels = std::move(column_labels);
    if (options_.transpose) std::swap(matrix.labels, matrix.column_labels);
    matrix.rounding.reserve(height);
    for (Index i = 0; i < height && !options_.transpose; ++i)
      matrix.rounding.push_back(width * half_units_[top_ + i]);
    if (rounding_matters(matrix)) matrix.rounding = printed_rounding(height, width);
    return matrix;
  }

  static constexpr const char* kPlaceAdvice = ". Labels belong in the first column";
  static constexpr const char* kLabelsAdvice = ". If the column holds labels, pass `labels`";

  const InputFile& file_;
  const ReadOptions& options_;
  TableStart start_;
  DecimalMarks marks_;
  Record first_;
  Index width_ = 0;
  Index top_ = 0, left_ = 0;  ///< Where the matrix begins in the grid.
  std::vector<double> grid_;  ///< Every cell from the first record on. Names are kNoNumber.
  std::vector<Index> lines_;
  std::vector<double> half_units_;  ///< Of each line's last decimal place.
  std::vector<std::string_view> first_cells_;
  std::vector<std::pair<Index, Index>> commented_rows_;  ///< Line and width.
  bool all_have_points_ = true;                          ///< The rows below the first.
};

}  // namespace

Matrix read_table(const InputFile& file, const ReadOptions& options) {
  return TableReader(file, options).read();
}

}  // namespace pirp::io

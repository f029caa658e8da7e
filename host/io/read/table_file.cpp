// A text table as a channel: its grid, less the header, the labels and the totals.
#include <algorithm>
#include <cmath>

#include "host/io/format/strings.hpp"
#include "host/io/read/matrix_formats.hpp"
#include "host/io/read/matrix_storage.hpp"
#include "host/io/read/row_sums.hpp"
#include "host/io/read/text/faulty_lines.hpp"
#include "host/io/read/text/left_out.hpp"
#include "host/io/read/text/printed_rounding.hpp"
#include "host/io/read/text/table_grid.hpp"
#include "host/io/read/text/table_names.hpp"
#include "host/io/read/totals.hpp"

namespace pirp::io {
namespace {

constexpr std::string_view kLabelsAdvice = ". If the column holds labels, pass `labels`";
constexpr std::string_view kHeaderAdvice = ". If the line is a header, pass `header`";

class TableReader {
 public:
  TableReader(const InputFile& file, const ReadOptions& options)
      : file_(file), options_(options), grid_(read_grid(file, options.header)) {}

  Matrix read() {
    if (ends_in_numbered_labels(grid_, options_)) grid_ = read_grid(file_, options_.header, true);
    take_names();
    if (top_ == 0) accept_first_line();
    if (left_ == 0) accept_first_column();
    if (left_ == 1) refuse_commented_rows();
    grid_.marks.check(file_);
    drop_totals();
    return to_matrix();
  }

 private:
  void take_names() {
    const Names names = find_names(file_, grid_, options_);
    auto& header = grid_.start.header;
    if (names.header) {
      header = grid_.first.cells;
      grid_.start.header_line = grid_.first.line;
      top_ = 1;
    }
    if (top_ == grid_.rows()) file_.fail("there is a header, but no row below it");
    if (names.labels) left_ = 1;
    height_ = grid_.rows() - top_;
    width_ = grid_.width - left_;
    if (left_ == 1) labels_ = grid_.first_column(top_);
    if (std::ssize(header) >= width_) headings_ = Cells(header).last(width_);
  }

  void accept_first_line() {
    for (Index j = left_; j < grid_.width; ++j) {
      const std::string_view cell = grid_.first.cells[j];
      const bool may_be_label = j == 0 && is_word(cell);
      const bool may_be_header =
          grid_.start.header.empty() && std::isnan(grid_.at(0, j)) && !marks_missing(cell);
      grid_.accept(file_, 0, j, cell, may_be_label ? kLabelsAdvice : may_be_header ? kHeaderAdvice : "");
    }
  }

  void accept_first_column() {
    for (Index i = 1; i < grid_.rows(); ++i) {
      const std::string_view cell = grid_.first_cells[i];
      grid_.accept(file_, i, 0, cell, std::isnan(grid_.at(i, 0)) && is_word(cell) ? kLabelsAdvice : "");
    }
  }

  void refuse_commented_rows() const {
    for (const auto& [line, width] : grid_.commented_rows) {
      if (width == grid_.width && line + 1 >= grid_.start.line) refuse_commented_row(file_, line);
    }
  }

  void drop_totals() {
    totals_ = find_totals(
        {grid_.values.data() + top_ * grid_.width + left_, height_, width_, grid_.width, labels_, headings_},
        options_.totals, file_.name);
    height_ -= totals_.row ? 1 : 0;
    width_ -= totals_.column ? 1 : 0;
    if (!labels_.empty()) labels_ = labels_.first(height_);
    if (!headings_.empty()) headings_ = headings_.first(width_);
  }

  [[nodiscard]] std::string what_was_read(const Matrix& matrix) const {
    const Index header_line = grid_.start.header_line;
    std::string text = counted(matrix.rows, "input") + " and " + counted(matrix.columns, "output");
    if (header_line != 0) text += fmt::format(", with a header on line {}", header_line);
    if (left_ == 1)
      text += fmt::format("{} labels in {}", header_line != 0 ? " and" : ", with", grid_.name_of_column(0));
    const std::string rest = left_out({numbered("line", grid_.skipped_lines), describe(totals_)});
    return text + (rest.empty() ? "." : ". " + rest);
  }

  /// Cells that only count from 0 are no names. Names that a result will show must be UTF-8.
  [[nodiscard]] std::vector<std::string> names(Cells cells, bool shown) const {
    if (counts_from(0, cells)) return {};
    std::vector<std::string> texts;
    for (const auto cell : cells) {
      if (shown && !decode_utf8(cell))
        file_.fail("the label {} is not UTF-8 text. Save the file as \"CSV UTF-8\"", in_quotes(cell));
      texts.push_back(unescaped(cell));
    }
    return texts;
  }

  /// Moves the matrix to the start of the grid's storage, and gives that storage away.
  std::vector<double> take_values() {
    std::vector<double>& values = grid_.values;
    for (Index i = 0; i < height_; ++i) {
      const double* from = values.data() + (top_ + i) * grid_.width + left_;
      double* to = values.data() + i * width_;
      if (from != to) std::copy(from, from + width_, to);
    }
    return std::move(values);
  }

  [[nodiscard]] std::vector<double> quick_rounding() const {
    std::vector<double> bounds(height_);
    for (Index i = 0; i < height_; ++i) bounds[i] = width_ * grid_.half_last_places[top_ + i];
    return bounds;
  }

  /// Reads the text a second time, which is rarely needed.
  [[nodiscard]] std::vector<double> printed_rounding() const {
    std::vector<PrintedRounding> inputs(options_.transpose ? width_ : height_);
    Records records(file_.text(), grid_.start.separator);
    Record record;
    for (Index i = 0; i < height_ && records.next(record);) {
      if (record.line != grid_.lines[top_ + i]) continue;
      grid_.start.arrange(record);
      const Cells cells = Cells(record.cells).last(grid_.width - left_);
      for (Index j = 0; j < width_; ++j) inputs[options_.transpose ? j : i].add(cells[j]);
      ++i;
    }
    return bounds_of(inputs);
  }

  Matrix to_matrix() {
    auto row_labels = names(labels_, !options_.transpose);
    auto column_labels = names(headings_, options_.transpose);
    Matrix matrix = dense_matrix(file_, height_, width_, take_values(), options_.transpose);
    matrix.labels = std::move(row_labels);
    matrix.column_labels = std::move(column_labels);
    if (options_.transpose) {
      std::swap(matrix.labels, matrix.column_labels);
    } else {
      matrix.rounding = quick_rounding();
    }
    if (rounding_matters(matrix)) matrix.rounding = printed_rounding();
    matrix.read = what_was_read(matrix);
    return matrix;
  }

  const InputFile& file_;
  const ReadOptions& options_;
  TableGrid grid_;
  Index top_ = 0, left_ = 0, height_ = 0, width_ = 0;  ///< Where the matrix lies in the grid.
  Cells labels_, headings_;  ///< Of its rows and of its columns. Either may be empty.
  Totals totals_;
};

}  // namespace

std::vector<Matrix> read_table(const InputFile& file, const ReadOptions& options) {
  return batch_of(TableReader(file, options).read());
}

}  // namespace pirp::io

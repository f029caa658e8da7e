// Matrix Market files: a banner, a line with the size, and one entry to a line.
#include <cmath>

#include "host/io/format/strings.hpp"
#include "host/io/read/matrix_formats.hpp"
#include "host/io/read/matrix_storage.hpp"
#include "host/io/read/row_sums.hpp"
#include "host/io/read/text/cells.hpp"
#include "host/io/read/text/printed_rounding.hpp"
#include "host/io/read/text/records.hpp"

namespace pirp::io {
namespace {

class MarketReader {
 public:
  explicit MarketReader(const InputFile& file) : file_(file), records_(file.text(), Records::kBlanks) {}

  Matrix read(bool transpose) {
    read_banner();
    read_size();
    read_entries();
    Matrix matrix = coordinate_ ? to_sparse(transpose) : to_dense(transpose);
    if (rounding_matters(matrix)) matrix.rounding = printed_rounding(matrix.rows, transpose);
    return matrix;
  }

 private:
  struct Entry {
    std::int32_t row, column;
    double value;
    std::string_view printed;
  };

  void read_banner() {
    records_.next(record_);
    if (record_.width() != 5) file_.fail("line 1: a Matrix Market banner has five words");
    choose(1, {"matrix"});
    coordinate_ = choose(2, {"coordinate", "array"}) == "coordinate";
    pattern_ = choose(3, {"real", "double", "integer", "unsigned-integer", "pattern"}) == "pattern";
    symmetric_ = choose(4, {"general", "symmetric"}) == "symmetric";
  }

  void read_size() {
    if (!next(coordinate_ ? 3 : 2)) file_.fail("the line with the matrix's size is missing");
    rows_ = whole_number(0);
    columns_ = whole_number(1);
    file_.check_shape(rows_, columns_);
    if (symmetric_ && rows_ != columns_)
      file_.fail("line {}: a symmetric matrix must be square", record_.line);
    count_ = coordinate_ ? whole_number(2) : symmetric_ ? rows_ * (rows_ + 1) / 2 : rows_ * columns_;
  }

  void read_entries() {
    // An entry takes at least two bytes, whatever count the file announces.
    entries_.reserve(std::min<Index>(count_, file_.bytes.size() / 2));
    Index i = 0, j = 1;  // From 1. An array runs down each column; a symmetric one starts at the diagonal.
    while (next(coordinate_ ? (pattern_ ? 2 : 3) : 1)) {
      file_.throw_if_interrupted();
      if (std::ssize(entries_) == count_)
        file_.fail("line {}: there are more than the {} entries announced", record_.line, count_);
      if (coordinate_) {
        i = whole_number(0);
        j = whole_number(1);
      } else if (++i > rows_) {
        ++j;
        i = symmetric_ ? j : 1;
      }
      if (i < 1 || i > rows_ || j < 1 || j > columns_) {
        file_.fail("line {}: row {}, column {} is outside the {} by {} matrix, which counts from 1",
                   record_.line, i, j, rows_, columns_);
      }
      const std::string_view printed = pattern_ ? "1" : record_.cells.back();
      const auto value = parse_number(printed);
      if (!value) file_.fail("line {}: {}", record_.line, why_no_number(printed));
      if (*value < 0) file_.fail("line {}: {} is negative", record_.line, in_quotes(printed));
      entries_.push_back(
          {static_cast<std::int32_t>(i - 1), static_cast<std::int32_t>(j - 1), *value, printed});
    }
    if (std::ssize(entries_) < count_)
      file_.fail("is truncated: it has {} of {} entries", entries_.size(), count_);
  }

  /// Calls visit(row, column, entry), also for the half that a symmetric file leaves out.
  void for_each_entry(const auto& visit) const {
    for (const Entry& entry : entries_) {
      visit(entry.row, entry.column, entry);
      if (symmetric_ && entry.row != entry.column) visit(entry.column, entry.row, entry);
    }
  }

  [[nodiscard]] Matrix to_sparse(bool transpose) const {
    return sparse_matrix(file_, rows_, columns_, transpose, [&](const EntrySink& sink) {
      for_each_entry([&](Index i, Index j, const Entry& entry) { sink(i, j, entry.value); });
    });
  }

  [[nodiscard]] Matrix to_dense(bool transpose) const {
    std::vector<double> values(rows_ * columns_);
    for_each_entry([&](Index i, Index j, const Entry& entry) { values[i * columns_ + j] = entry.value; });
    return dense_matrix(file_, rows_, columns_, std::move(values), transpose);
  }

  [[nodiscard]] std::vector<double> printed_rounding(Index inputs, bool transpose) const {
    std::vector<PrintedRounding> rounding(inputs);
    for_each_entry(
        [&](Index i, Index j, const Entry& entry) { rounding[transpose ? j : i].add(entry.printed); });
    return bounds_of(rounding);
  }

  /// A word of the banner, which must be one of `known`.
  std::string choose(size_t word, std::initializer_list<std::string_view> known) const {
    std::string chosen = lower_case(record_.cells[word]);
    if (std::ranges::count(known, chosen) == 0)
      file_.fail("line 1: a {} file cannot hold a channel", in_quotes(chosen));
    return chosen;
  }

  /// Reads the next line that is no comment. False at the end.
  bool next(Index width) {
    do {
      if (!records_.next(record_)) return false;
    } while (record_.comment);
    if (record_.width() != width)
      file_.fail("line {} has {} numbers, not {}", record_.line, record_.width(), width);
    return true;
  }

  [[nodiscard]] Index whole_number(size_t cell) const {
    const double value = parse_number(record_.cells[cell]).value_or(-1);
    if (value < 0 || value > kExactIntegers || value != std::floor(value)) {
      file_.fail("line {}: {} is not a count or a position", record_.line, in_quotes(record_.cells[cell]));
    }
    return value;
  }

  const InputFile& file_;
  Records records_;
  Record record_;
  bool coordinate_ = false, pattern_ = false, symmetric_ = false;
  Index rows_ = 0, columns_ = 0, count_ = 0;
  std::vector<Entry> entries_;
};

}  // namespace

std::vector<Matrix> read_matrix_market(const InputFile& file, const ReadOptions& options) {
  return batch_of(MarketReader(file).read(options.transpose));
}

}  // namespace pirp::io

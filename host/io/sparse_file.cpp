// Matrix Market files, and archives from scipy.sparse.save_npz and numpy.savez.
#include <cmath>

#include "host/io/npy.hpp"
#include "host/io/numbers.hpp"
#include "host/io/readers.hpp"
#include "host/io/records.hpp"
#include "host/io/row_sums.hpp"
#include "host/io/zip.hpp"

namespace pirp::io {
namespace {

class MarketReader {
 public:
  explicit MarketReader(const InputFile& file) : file_(file), records_(file.text(), Records::kBlanks) {
    records_.next(record_);
    if (record_.width() != 5) file_.fail("line 1: a Matrix Market banner has five words");
    choose(1, {"matrix"});
    coordinate_ = choose(2, {"coordinate", "array"}) == "coordinate";
    pattern_ = choose(3, {"real", "double", "integer", "unsigned-integer", "pattern"}) == "pattern";
    symmetric_ = choose(4, {"general", "symmetric"}) == "symmetric";
    if (!next(coordinate_ ? 3 : 2)) file_.fail("the line with the matrix's size is missing");
    rows_ = whole_number(0), columns_ = whole_number(1);
    file_.check_shape(rows_, columns_);
    if (symmetric_ && rows_ != columns_)
      file_.fail("line {}: a symmetric matrix must be square", record_.line);
    count_ = coordinate_ ? whole_number(2) : symmetric_ ? rows_ * (rows_ + 1) / 2 : rows_ * columns_;
  }

  Matrix read(bool transpose) {
    read_entries();
    const auto each = [&](const auto& visit) {
      for (const Entry& entry : entries_) {
        visit(entry.row, entry.column, entry);
        if (symmetric_ && entry.row != entry.column) visit(entry.column, entry.row, entry);
      }
    };
    Matrix matrix;
    if (coordinate_) {
      matrix = sparse_matrix(file_, rows_, columns_, transpose, [&](const EntrySink& sink) {
        each([&](Index i, Index j, const Entry& entry) { sink(i, j, entry.value); });
      });
    } else {
      std::vector<double> values(rows_ * columns_);
      each([&](Index i, Index j, const Entry& entry) { values[i * columns_ + j] = entry.value; });
      matrix = dense_matrix(file_, rows_, columns_, std::move(values), transpose);
    }
    if (!rounding_matters(matrix)) return matrix;
    std::vector<PrintedRounding> rounding(matrix.rows);
    each([&](Index i, Index j, const Entry& entry) { rounding[transpose ? j : i].add(entry.printed); });
    for (const auto& row : rounding) matrix.rounding.push_back(row.bound());
    return matrix;
  }

 private:
  struct Entry {
    std::int32_t row, column;
    double value;
    std::string_view printed;
  };

  std::string choose(size_t word, std::initializer_list<std::string_view> known) const {
    std::string chosen = lower_case(record_.cells[word]);
    if (std::ranges::count(known, chosen) == 0)
      file_.fail("line 1: a {} file cannot hold a channel", in_quotes(chosen));
    return chosen;
  }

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
    if (value < 0 || value > 0x1p53 || value != std::floor(value)) {
      file_.fail("line {}: {} is not a count or a position", record_.line, in_quotes(record_.cells[cell]));
    }
    return value;
  }

  void read_entries() {
    entries_.reserve(std::min<Index>(count_, file_.bytes.size() / 2));
    Index i = 0, j = 1;  // From 1. An array runs down each column; a symmetric one starts at the diagonal.
    while (next(coordinate_ ? (pattern_ ? 2 : 3) : 1)) {
      if (std::ssize(entries_) == count_)
        file_.fail("line {}: there are more than the {} entries announced", record_.line, count_);
      if (coordinate_) {
        i = whole_number(0), j = whole_number(1);
      } else if (++i > rows_) {
        ++j, i = symmetric_ ? j : 1;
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

  const InputFile& file_;
  Records records_;
  Record record_;
  bool coordinate_ = false, pattern_ = false, symmetric_ = false;
  Index rows_ = 0, columns_ = 0, count_ = 0;
  std::vector<Entry> entries_;
};

class Archive {
 public:
  explicit Archive(const InputFile& file) : file_(file) {
    for (auto& [name, contents] : unzip(file)) {
      if (!name.ends_with(".npy"))
        file.fail("is an archive or a workbook, not a .npz. Save the matrix as CSV");
      name.resize(name.size() - 4);
      members.emplace_back(name, InputFile::holding(std::move(contents), file.name + ":" + in_quotes(name)));
    }
  }

  [[nodiscard]] const InputFile* find(std::string_view name) const {
    const auto found =
        std::ranges::find_if(members, [&](const auto& member) { return member.first == name; });
    return found == members.end() ? nullptr : &found->second;
  }

  [[nodiscard]] NpyArray numbers(std::string_view name, size_t axes) const {
    if (find(name) == nullptr) file_.fail("the sparse matrix lacks its array \"{}\"", name);
    NpyArray array(*find(name));
    array.require_numbers();
    if (array.shape.size() != axes) array.file.fail("has {} axes, not {}", array.shape.size(), axes);
    return array;
  }

  Named<InputFile> members;

 private:
  const InputFile& file_;
};

/// CSR, CSC, and BSR, whose entries are blocks.
void list_compressed(const Archive& archive, const NpyArray& data, bool by_column, const EntrySink& sink) {
  const NpyArray starts = archive.numbers("indptr", 1), positions = archive.numbers("indices", 1);
  const bool blocks = data.shape.size() == 3;
  const Index height = blocks ? data.shape[1] : 1, width = blocks ? data.shape[2] : 1;
  const Index step = data.stride(0), down = data.stride(1), across = data.stride(2);
  for (Index major = 0; major + 1 < starts.size && data.size > 0; ++major) {
    const Index begin = starts.index(major), end = starts.index(major + 1);
    if (begin < 0 || end < begin || end > data.shape[0]) starts.file.fail("does not fit the data");
    for (Index k = begin; k < end; ++k) {
      const Index minor = std::min(positions.index(k), kMaxSide);
      for (Index a = 0; a < height; ++a) {
        for (Index b = 0; b < width; ++b) {
          sink((by_column ? minor : major) * height + a, (by_column ? major : minor) * width + b,
               data[k * step + a * down + b * across]);
        }
      }
    }
  }
}

void list_diagonals(const NpyArray& offsets, const NpyArray& data, Index rows, Index columns,
                    const EntrySink& sink) {
  if (offsets.size != data.shape[0]) offsets.file.fail("does not fit the data");
  const Index step = data.stride(0), across = data.stride(1);
  for (Index k = 0; k < offsets.size; ++k) {
    for (Index j = 0; j < std::min(columns, data.shape[1]); ++j) {
      if (const double i = j - offsets[k]; i >= 0 && i < rows) sink(i, j, data[k * step + j * across]);
    }
  }
}

Matrix read_scipy(const InputFile& file, const Archive& archive, bool transpose) {
  std::string format(NpyArray(*archive.find("format")).data);
  std::erase(format, '\0');
  const NpyArray shape = archive.numbers("shape", 1);
  if (shape.size != 2) file.fail("the sparse array has {} axes, but a channel has 2", shape.size);
  const Index rows = shape.index(0), columns = shape.index(1);
  const NpyArray data = archive.numbers("data", format == "bsr" ? 3 : format == "dia" ? 2 : 1);
  return sparse_matrix(file, rows, columns, transpose, [&](const EntrySink& sink) {
    if (format == "csr" || format == "csc" || format == "bsr")
      return list_compressed(archive, data, format == "csc", sink);
    if (format == "dia") return list_diagonals(archive.numbers("offsets", 1), data, rows, columns, sink);
    if (format != "coo") file.fail("the sparse format {} is not known", in_quotes(format));
    const NpyArray row = archive.numbers("row", 1), column = archive.numbers("col", 1);
    for (Index k = 0; k < data.size; ++k) sink(row.index(k), column.index(k), data[k]);
  });
}

}  // namespace

Matrix read_matrix_market(const InputFile& file, bool transpose) {
  return MarketReader(file).read(transpose);
}

std::vector<Matrix> read_npz(const InputFile& file, bool transpose) {
  const Archive archive(file);
  if (archive.find("format") != nullptr) return {read_scipy(file, archive, transpose)};
  std::vector<Matrix> matrices;
  for (const auto& [name, member] : archive.members) {
    std::ranges::move(read_npy(member, transpose), std::back_inserter(matrices));
  }
  return matrices;
}

}  // namespace pirp::io

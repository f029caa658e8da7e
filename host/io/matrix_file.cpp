#include <algorithm>
#include <numeric>

#include "host/io/npy.hpp"
#include "host/io/readers.hpp"

namespace pirp::io {
namespace {

std::vector<Matrix> read_any(const InputFile& file, const ReadOptions& options) {
  if (file.bytes.starts_with(kNpyMagic)) return read_npy(file, options.transpose);
  if (file.bytes.starts_with("PK\x03\x04")) return read_npz(file, options.transpose);
  if (file.bytes.starts_with("\x1F\x8B"))
    file.fail("is compressed. Pipe it through zcat, and name - as the file");
  const bool market = lower_case(file.text().substr(0, 256)).find("%matrixmarket") != std::string::npos;
  std::vector<Matrix> one;
  one.push_back(market ? read_matrix_market(file, options.transpose) : read_table(file, options));
  return one;
}

struct CompressedRows {
  std::vector<Index> starts, column_of;
  std::vector<double> values;

  void sort_and_merge() {
    std::vector<std::pair<Index, double>> row;
    Index kept = 0;
    for (size_t i = 0; i + 1 < starts.size(); ++i) {
      row.clear();
      for (Index k = starts[i]; k < starts[i + 1]; ++k) row.emplace_back(column_of[k], values[k]);
      const auto column = &std::pair<Index, double>::first;
      if (!std::ranges::is_sorted(row, {}, column)) std::ranges::stable_sort(row, {}, column);
      starts[i] = kept;
      for (const auto& [j, value] : row) {
        const bool repeated = kept > starts[i] && column_of[kept - 1] == j;
        if (repeated) {
          values[kept - 1] += value;
        } else {
          column_of[kept] = j;
          values[kept++] = value;
        }
      }
    }
    starts.back() = kept;
  }
};

}  // namespace

Matrix dense_matrix(const InputFile& file, Index rows, Index columns, std::vector<double> values,
                    bool transpose) {
  file.check_shape(rows, columns);
  if (transpose) {
    std::vector<double> refined(rows * columns);
    copy_strided([&](Index at) { return values[at]; }, columns, rows, 1, columns, refined.data());
    values = std::move(refined);
    std::swap(rows, columns);
  }
  const auto held = std::make_shared<const std::vector<double>>(std::move(values));
  return {{rows, columns, held->data()}, held, file.name};
}

Matrix sparse_matrix(const InputFile& file, Index rows, Index columns, bool transpose,
                     const std::function<void(const EntrySink&)>& list_entries) {
  file.check_shape(rows, columns);
  const auto held = std::make_shared<CompressedRows>();
  auto& starts = held->starts;
  Index entries = 0;
  list_entries([&](Index i, Index j, double) {
    if (i < 0 || i >= rows || j < 0 || j >= columns) {
      file.fail("an entry lies outside the matrix of {} rows and {} columns", rows, columns);
    }
    ++entries;
  });
  if (transpose) std::swap(rows, columns);
  if (entries < rows) {  // Found now, so that a tiny file cannot claim much memory.
    file.fail(
        "{} rows have only {} entries, so some row sums to 0. If each column is an input, pass `transpose`",
        rows, entries);
  }
  // Counts go two places up, so that filling the rows leaves each start in its place.
  starts.resize(rows + 2);
  list_entries([&](Index i, Index j, double) { ++starts[(transpose ? j : i) + 2]; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  held->column_of.resize(starts.back());
  held->values.resize(starts.back());
  list_entries([&](Index i, Index j, double value) {
    const Index at = starts[(transpose ? j : i) + 1]++;
    held->column_of[at] = transpose ? i : j;
    held->values[at] = value;
  });
  starts.pop_back();
  held->sort_and_merge();
  return {{rows, columns, held->values.data(), starts.data(), held->column_of.data()}, held, file.name};
}

}  // namespace pirp::io

namespace pirp {

std::vector<Matrix> read_matrices(const std::string& path, const ReadOptions& options) {
  return io::read_any(io::InputFile::open(path), options);
}

std::vector<Matrix> parse_matrices(std::string contents, const std::string& name,
                                   const ReadOptions& options) {
  return io::read_any(io::InputFile::holding(std::move(contents), name), options);
}

}  // namespace pirp

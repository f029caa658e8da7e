// Archives from numpy.savez, which hold a batch, and from scipy.sparse.save_npz, which hold one matrix.
#include <algorithm>

#include "host/io/format/npy.hpp"
#include "host/io/read/matrix_formats.hpp"
#include "host/io/read/matrix_storage.hpp"
#include "host/io/read/npy_array.hpp"
#include "host/io/read/zip.hpp"

namespace pirp::io {
namespace {

/// The arrays of a .npz, by name.
class NpzArrays {
 public:
  explicit NpzArrays(const InputFile& file) : members(unzip(file)), file_(file) {
    for (auto& [name, member] : members) {
      if (!name.ends_with(kNpzMemberEnding))
        file.fail(
            "is a workbook or a zip archive, not a .npz. Save the sheet as \"CSV UTF-8\", or unpack the "
            "archive");
      name.resize(name.size() - kNpzMemberEnding.size());
      member.name = file.name + ":" + in_quotes(name);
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
void list_compressed(const NpzArrays& arrays, const NpyArray& data, bool by_column, const EntrySink& sink) {
  const NpyArray starts = arrays.numbers("indptr", 1), positions = arrays.numbers("indices", 1);
  const bool blocks = data.shape.size() == 3;
  const Index height = blocks ? data.shape[1] : 1, width = blocks ? data.shape[2] : 1;
  const Index step = data.stride(0), down = data.stride(1), across = data.stride(2);
  for (Index major = 0; major + 1 < starts.size && data.size > 0; ++major) {
    const Index begin = starts.index(major), end = starts.index(major + 1);
    if (begin < 0 || end < begin || end > data.shape[0]) starts.file.fail("does not fit the data");
    for (Index k = begin; k < end; ++k) {
      // Capped, so that the products below cannot overflow. It is then outside the matrix all the same.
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

/// DIA: row k of `data` holds the diagonal on which column - row = offsets[k], by column.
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

Matrix read_scipy(const InputFile& file, const NpzArrays& arrays, bool transpose) {
  std::string format(NpyArray(*arrays.find("format")).data);
  std::erase(format, '\0');
  const NpyArray shape = arrays.numbers("shape", 1);
  if (shape.size != 2) file.fail("the sparse array has {} axes, but a channel has 2", shape.size);
  const Index rows = shape.index(0), columns = shape.index(1);
  const NpyArray data = arrays.numbers("data", format == "bsr" ? 3 : format == "dia" ? 2 : 1);
  return sparse_matrix(file, rows, columns, transpose, [&](const EntrySink& sink) {
    if (format == "csr" || format == "csc" || format == "bsr")
      return list_compressed(arrays, data, format == "csc", sink);
    if (format == "dia") return list_diagonals(arrays.numbers("offsets", 1), data, rows, columns, sink);
    if (format != "coo") file.fail("the sparse format {} is not known", in_quotes(format));
    const NpyArray row = arrays.numbers("row", 1), column = arrays.numbers("col", 1);
    for (Index k = 0; k < data.size; ++k) sink(row.index(k), column.index(k), data[k]);
  });
}

}  // namespace

std::vector<Matrix> read_npz(const InputFile& file, const ReadOptions& options) {
  const NpzArrays arrays(file);
  if (arrays.members.empty()) file.fail("holds no arrays");
  if (arrays.find("format") != nullptr) return batch_of(read_scipy(file, arrays, options.transpose));
  std::vector<Matrix> matrices;
  for (const auto& [name, member] : arrays.members)
    std::ranges::move(read_npy(member, options), std::back_inserter(matrices));
  return matrices;
}

}  // namespace pirp::io

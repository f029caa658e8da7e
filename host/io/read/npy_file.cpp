// A .npy file that holds one channel, or a batch of them.
#include "host/io/read/matrix_formats.hpp"
#include "host/io/read/matrix_storage.hpp"
#include "host/io/read/npy_array.hpp"

namespace pirp::io {
namespace {

/// The axes of an array that run down and across each of its matrices.
struct MatrixAxes {
  size_t down, across;
};

std::shared_ptr<double[]> row_major_copy(const NpyArray& array, MatrixAxes axes) {
  const Index rows = array.shape[axes.down];
  const Index columns = array.shape[axes.across];
  array.file.check_memory(static_cast<double>(array.size) * sizeof(double));
  auto copy = std::make_shared_for_overwrite<double[]>(array.size);
  prefer_huge_pages(copy.get(), array.size * sizeof(double));
  const Index step = array.stride(0);
  for (Index k = 0; k * rows * columns < array.size; ++k) {
    copy_strided([&](Index at) { return array[k * step + at]; }, rows, columns, array.stride(axes.down),
                 array.stride(axes.across), &copy[k * rows * columns]);
  }
  return copy;
}

}  // namespace

std::vector<Matrix> read_npy(const InputFile& file, const ReadOptions& options) {
  const NpyArray array(file);
  array.require_numbers();
  const size_t rank = array.shape.size();
  if (rank != 2 && rank != 3)
    file.fail("the array has {} axes, but a channel has 2, and a batch has 3", rank);
  const bool is_batch = rank == 3;
  const auto axes = options.transpose ? MatrixAxes{rank - 1, rank - 2} : MatrixAxes{rank - 2, rank - 1};
  const Index count = is_batch ? array.shape[0] : 1;
  const Index rows = array.shape[axes.down];
  const Index columns = array.shape[axes.across];
  file.check_shape(rows, columns);
  if (count < 1 || count > kMaxBatch) file.fail("the batch has {} channels, not 1 to {}", count, kMaxBatch);

  const double* values = array.doubles();
  std::shared_ptr<const void> owner = file.owner;
  if (values == nullptr || array.stride(axes.across) != 1 || array.stride(axes.down) != columns) {
    const auto copy = row_major_copy(array, axes);
    values = copy.get();
    owner = copy;
  }
  std::vector<Matrix> matrices(count);
  for (Index k = 0; k < count; ++k) {
    matrices[k] = {{rows, columns, values + k * rows * columns},
                   owner,
                   is_batch ? fmt::format("{} #{}", file.name, k + 1) : file.name};
    if (array.rounding() > 0) matrices[k].rounding.assign(rows, array.rounding());
  }
  return matrices;
}

}  // namespace pirp::io

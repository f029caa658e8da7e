// NumPy's array format, as numpy.lib.format describes it.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/io/input_file.hpp"

namespace pirp {

/// What precedes the doubles of a row-major array.
std::string npy_header(Index rows, Index columns);

namespace io {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

/// `type` is NumPy's, such as "<f8".
std::string npy_header(std::string_view type, std::span<const Index> shape);

/// An array in place in a file.
class NpyArray {
 public:
  explicit NpyArray(InputFile contents);

  /// Refuses an array whose elements are not real numbers.
  void require_numbers() const;
  /// The element at this offset in storage order.
  [[nodiscard]] double operator[](Index at) const { return load_(data.data() + at * item_bytes); }
  /// The same, as a position or a size. -1 if it is neither.
  [[nodiscard]] Index index(Index at) const;
  /// The elements between neighbours along an axis.
  [[nodiscard]] Index stride(size_t axis) const;
  /// The elements, if they can be used as they lie.
  [[nodiscard]] const double* doubles() const;
  /// The sums that storage as this type may miss 1 by, where check_rows() does not know.
  [[nodiscard]] double rounding() const { return type.ends_with("f2") ? 0x1p-9 : 0; }

  InputFile file;
  std::string type;
  std::vector<Index> shape;
  bool fortran_order = false;
  Index size = 1, item_bytes = 0;
  std::string_view data;

 private:
  double (*load_)(const char*) = nullptr;
};

/// Fills a row-major matrix from load(offset), in tiles, so that a transposition stays in the cache.
template <class Load>
void copy_strided(const Load& load, Index rows, Index columns, Index row_stride, Index column_stride,
                  double* out) {
  constexpr Index kTile = 32;
  const Index tile_width = column_stride == 1 ? columns : kTile;
  for (Index top = 0; top < rows; top += kTile) {
    for (Index left = 0; left < columns; left += tile_width) {
      for (Index i = top; i < std::min(top + kTile, rows); ++i) {
        for (Index j = left; j < std::min(left + tile_width, columns); ++j) {
          out[i * columns + j] = load(i * row_stride + j * column_stride);
        }
      }
    }
  }
}

}  // namespace io
}  // namespace pirp

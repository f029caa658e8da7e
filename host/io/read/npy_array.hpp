#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "host/io/read/input_file.hpp"

namespace pirp::io {

/// The array of a .npy file, used where it lies.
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
  /// How far storage as this type may have moved a row's sum, where check_rows() cannot tell.
  [[nodiscard]] double rounding() const;

  InputFile file;
  std::string type;  ///< NumPy's, such as "<f8".
  std::vector<Index> shape;
  bool fortran_order = false;
  Index size = 1, item_bytes = 0;
  std::string_view data;

 private:
  void read_header();
  void choose_loader();
  void count_elements();

  double (*load_)(const char*) = nullptr;
};

}  // namespace pirp::io

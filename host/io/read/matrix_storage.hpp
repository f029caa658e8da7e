// Makes a Matrix of the numbers that a reader has found.
#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

#include "host/io/read/input_file.hpp"

namespace pirp::io {

/// Takes over row-major `values`.
Matrix dense_matrix(const InputFile& file, Index rows, Index columns, std::vector<double> values,
                    bool transpose);

/// Takes a row and a column, both from 0, and a value.
using EntrySink = std::function<void(Index, Index, double)>;
/// Calls `list_entries` several times. They may come in any order, and repeated ones add up.
Matrix sparse_matrix(const InputFile& file, Index rows, Index columns, bool transpose,
                     const std::function<void(const EntrySink&)>& list_entries);

/// A copy of the numbers in some rows, without names.
Matrix select_rows(const MatrixView& matrix, std::span<const Index> rows);

/// A batch of one. A braced list would copy the labels.
std::vector<Matrix> batch_of(Matrix matrix);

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

}  // namespace pirp::io

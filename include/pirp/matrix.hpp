#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace pirp {

using Index = std::int64_t;

/// Numbers in row-major or compressed-row form. It does not own them.
struct MatrixView {
  Index rows = 0, columns = 0;
  const double* values = nullptr;
  const Index* row_starts = nullptr;  ///< Sparse only: rows + 1 offsets into `values`, from 0.
  const Index* column_of = nullptr;   ///< Sparse only: strictly ascending within a row.

  [[nodiscard]] bool sparse() const { return row_starts != nullptr; }
};

/// A channel that the user brings: one row per input, one column per output.
struct Matrix : MatrixView {
  std::shared_ptr<const void> owner;  ///< Keeps the numbers alive, if the caller does not.
  std::string name;                   ///< For messages.
  std::vector<std::string> labels;    ///< One per row, or none.
  std::vector<double> rounding;       ///< How far printing may have moved each row's sum. Empty: not printed.
  std::vector<std::string> column_labels;  ///< One per column, or none.
  std::string read;                        ///< How its file was read, for Result::read.
};

}  // namespace pirp

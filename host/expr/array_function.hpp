// Formulas in index notation, compiled to loops.
//
// Each loop nest runs bytecode on blocks of its longest index, in SIMD. A part of a formula that uses fewer
// indices than its loops gets an earlier nest of its own, as does a sum, and what uses no input is run once.
#pragma once

#include <array>

#include "host/expr/array.hpp"

namespace pirp::expr {

/// How many values each index takes.
using Extents = std::array<Index, kIndices>;

/// An array's numbers. Along an axis that they do not vary with, the step is 0.
struct ArrayView {
  const double* values = nullptr;
  Index row_step = 0, column_step = 0;

  double operator()(Index row, Index column = 0) const {
    return values[row * row_step + column * column_step];
  }
};

/// One thread may use it at a time.
class ArrayFunction {
 public:
  /// The formulas may use inputs, but no variable. Throws InputError if they need too much memory.
  explicit ArrayFunction(std::span<const Array> outputs);
  ArrayFunction(ArrayFunction&&) noexcept;
  ArrayFunction& operator=(ArrayFunction&&) noexcept;
  ~ArrayFunction();

  /// The views hold until the next call, and may point into the inputs.
  std::span<const ArrayView> operator()(std::span<const double> inputs);
  /// Of one call, in operations on one number.
  [[nodiscard]] double work() const;

 private:
  class Plan;
  std::unique_ptr<Plan> plan_;
};

/// The elements of an array, column after column.
std::vector<double> values_of(const Array& array, std::span<const double> inputs = {});

}  // namespace pirp::expr

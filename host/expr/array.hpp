// A number, a vector or a matrix, as the formula of one element.
#pragma once

#include <string>

#include "host/expr/source.hpp"

namespace pirp::expr {

/// The indices that an array's element is in.
inline Expr row_index() { return Expr::index(0); }
inline Expr column_index() { return Expr::index(1); }
/// One that no finished formula leaves free.
inline Expr spare_index() { return Expr::index(kFreeIndices - 1); }

struct ArrayShape {
  Index rows = 0;     ///< 0 for a number.
  Index columns = 0;  ///< 0 for a number or a vector.

  [[nodiscard]] int rank() const { return static_cast<int>(rows > 0) + static_cast<int>(columns > 0); }
  [[nodiscard]] Index size() const { return larger(rows, Index{1}) * larger(columns, Index{1}); }
  /// Such as "3 elements", or "2 rows and 5 columns".
  [[nodiscard]] std::string text() const;
  bool operator==(const ArrayShape&) const = default;
};

struct Array {
  Expr element;
  ArrayShape shape;
  std::string name;  ///< Of what gave it its shape, for messages.

  static Array of_data(const std::shared_ptr<const DataArray>& data, std::string name);
  static Array of_values(std::vector<double> values, std::string name = {});
  /// It lies among a function's inputs from `offset` on.
  static Array of_input(Index offset, ArrayShape shape, Mask mask, std::string name);
  /// A vector of these.
  static Array of_entries(std::span<const Expr> entries, std::string name);

  /// Counting from 0.
  [[nodiscard]] Expr at(const Expr& row, const Expr& column = 0) const;
};

/// The entry at floor(index), counting from 0, or else the nearest.
Expr look_up(std::span<const Expr> entries, const Expr& index);

/// An element as a choice among all those of its source.
Expr by_choices(const Expr& element);

/// A sum with each of its terms written out.
Expr unrolled(const Expr& sum);

/// With no sum and no element left, but within `kept`: a formula that a back end can run.
Expr straight_line(const Expr& expr, std::span<const Expr> kept);

}  // namespace pirp::expr

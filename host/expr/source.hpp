// A vector or a matrix whose elements a formula may look up: data, or a part of a function's inputs.
#pragma once

#include <string>

#include "host/expr/expr.hpp"
#include "pirp/data.hpp"

namespace pirp::expr {

struct Source {
  Index rows = 1, columns = 1;
  std::shared_ptr<const DataArray> data;  ///< Null for an input.
  Index offset = 0;                       ///< Where an input starts among all of them. It lies by columns.
  Mask mask = 0;                          ///< Of an input: kInterestInput or kOtherInput.
  std::uint64_t hash = 0;

  static std::shared_ptr<const Source> of_data(const std::shared_ptr<const DataArray>& data);
  static std::shared_ptr<const Source> of_input(Index offset, Index rows, Index columns, Mask mask);

  [[nodiscard]] bool is_data() const { return data != nullptr; }
  /// Where an element lies from the source's start. -1 if there is no such element.
  [[nodiscard]] Index place(double row, double column) const {
    const auto is_within = [](double index, Index count) {
      return index >= 0 && index < static_cast<double>(count) && index == std::floor(index);
    };
    if (!is_within(row, rows) || !is_within(column, columns)) return -1;
    return static_cast<Index>(row) + rows * static_cast<Index>(column);
  }
  /// Of data. NaN if there is no such element.
  [[nodiscard]] double at(double row, double column) const {
    const Index found = place(row, column);
    return found < 0 ? NAN : data->values[found];
  }
};

}  // namespace pirp::expr

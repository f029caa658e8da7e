#pragma once

#include <span>
#include <vector>

#include "common/portable.hpp"

namespace pirp {

/// A row-major table: points in parameter space, or the features of segments, terms or columns.
struct Table {
  int width = 0;
  std::vector<double> values;

  [[nodiscard]] Index size() const { return width == 0 ? 0 : static_cast<Index>(values.size()) / width; }
  [[nodiscard]] std::span<const double> operator[](Index i) const {
    return {values.data() + i * width, static_cast<std::size_t>(width)};
  }
  [[nodiscard]] std::span<double> operator[](Index i) {
    return {values.data() + i * width, static_cast<std::size_t>(width)};
  }
  void push_back(std::span<const double> row) { values.insert(values.end(), row.begin(), row.end()); }
};

}  // namespace pirp

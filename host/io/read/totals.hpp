// A table's margins: a last row or column that holds the sums of the others.
#pragma once

#include <optional>
#include <string>

#include "pirp/matrix.hpp"

namespace pirp::io {

/// A dense block of numbers, with the names of its last row and its last column where it has them.
struct NamedBlock {
  const double* values;
  Index rows, columns, row_stride;
  std::optional<std::string_view> last_label, last_heading;
};

struct Totals {
  bool row = false, column = false;
};

/// Which to leave out. `wanted` is ReadOptions::totals. Throws InputError, under `name`, where it takes that.
Totals find_totals(const NamedBlock& block, std::optional<bool> wanted, const std::string& name);

/// Such as "the totals in the last row", or nothing.
std::string describe(Totals totals);

}  // namespace pirp::io

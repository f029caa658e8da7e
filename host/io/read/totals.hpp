// A table's margins: a last row or column that holds the sums of the others.
#pragma once

#include <optional>
#include <string>

#include "host/io/read/text/cells.hpp"

namespace pirp::io {

/// A dense block of numbers, with the names of its rows and of its columns where it has them.
struct NamedBlock {
  const double* values;
  Index rows, columns, row_stride;
  Cells labels, headings;
};

struct Totals {
  bool row = false, column = false;
};

/// Total, Sum, All and the like.
bool names_total(std::string_view name);

/// Which to leave out. `wanted` is ReadOptions::totals. Throws InputError, under `name`, where it takes that.
Totals find_totals(const NamedBlock& block, std::optional<bool> wanted, const std::string& name);

/// Such as "the totals in the last row", or nothing.
std::string describe(Totals totals);

}  // namespace pirp::io

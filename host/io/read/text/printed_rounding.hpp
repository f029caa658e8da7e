#pragma once

#include <string_view>
#include <vector>

#include "host/io/read/text/cells.hpp"

namespace pirp::io {

/// How far printing may have moved the sum of some cells. Programs print a fixed count of decimals or of
/// significant digits, and drop trailing zeros, so the longest cell tells the precision of all.
class PrintedRounding {
 public:
  void add(std::string_view cell);
  [[nodiscard]] double bound() const;

 private:
  int cells_ = 0, decimals_ = 0, digits_ = 0;
  double leading_places_ = 0;  ///< The sum of the place values of each cell's first digit.
};

std::vector<double> bounds_of(const std::vector<PrintedRounding>& rows);

/// The quick way to a lower bound on PrintedRounding, per cell: half a unit in the last decimal place of a
/// line. 0 unless all cells but the first are plain decimals.
double half_last_place(Cells cells);

}  // namespace pirp::io

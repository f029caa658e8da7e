// How both back ends store rows. Dense, banded, sparse and factored rows are all lists of runs.
#pragma once

#include "common/portable.hpp"

namespace pirp {

/// The cells scale * values[0 .. length), from `column` on. The runs of a factored row share their values.
struct Run {
  const double* values;
  double scale;
  std::int32_t column, length;

  [[nodiscard]] PIRP_HD std::int32_t end() const { return column + length; }
};

/// A row's runs: disjoint, ascending, and none across the border between outputs and groups.
struct RowRuns {
  const Run* first;
  const Run* last;

  [[nodiscard]] PIRP_HD const Run* begin() const { return first; }
  [[nodiscard]] PIRP_HD const Run* end() const { return last; }
};

/// Calls visit(a's part, b's part) for each stretch of columns that both rows hold.
template <class Visit>
PIRP_HD void for_each_overlap(RowRuns a, RowRuns b, Visit&& visit) {
  while (a.first != a.last && b.first != b.last) {
    const Run &x = *a.first, &y = *b.first;
    const std::int32_t from = larger(x.column, y.column), length = smaller(x.end(), y.end()) - from;
    if (length > 0) {
      visit(Run{x.values + (from - x.column), x.scale, from, length},
            Run{y.values + (from - y.column), y.scale, from, length});
    }
    ++(x.end() < y.end() ? a.first : b.first);
  }
}

}  // namespace pirp

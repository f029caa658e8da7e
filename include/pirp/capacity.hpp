#pragma once

#include <span>
#include <vector>

#include "pirp/matrix.hpp"
#include "pirp/options.hpp"
#include "pirp/report.hpp"

namespace pirp {

/// A bound on the mean cost of the input. Several budgets make a batch.
struct Cost {
  std::vector<double> per_row;
  std::vector<double> budgets;
};

struct CapacityOptions : Options {
  std::vector<Index> groups;  ///< One label per column, the value of S. Maximises I(X;T|S).
  std::vector<Cost> costs;
  bool normalize = false;  ///< Rows are counts, or other weights. Those with nothing in them are left out.
  bool estimate = true;    ///< Whole numbers under `normalize` get a Result::estimate.
};

/// One result per channel and combination of budgets, the last budget varying fastest.
Report capacity(std::span<const Matrix> channels, const CapacityOptions& options = {});

inline Report capacity(const Matrix& channel, const CapacityOptions& options = {}) {
  return capacity(std::span(&channel, 1), options);
}

}  // namespace pirp

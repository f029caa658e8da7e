// Where a function on a domain is highest, by pattern searches from the local maxima on a grid.
#pragma once

#include "common/run_context.hpp"
#include "host/numerics/boundary_limit.hpp"

namespace pirp::numerics {

struct GlobalMaximum {
  double value = -kInfinity;  ///< Infinite where the function is unbounded.
  /// In lexicographic order: all points where it is reached, or a spread of them. None for a constant.
  std::vector<Point> points;
  int dimension = 0;  ///< Of the set of such points.
};

/// The function's differences should be of order 1, as those of a logarithm are. It may be NaN where it is
/// undefined. The grid has about `grid_size` points, and a peak much narrower than its cells can be missed.
GlobalMaximum global_maximum(const Domain& domain, const ScalarField& function, Index grid_size,
                             const RunContext& context);

}  // namespace pirp::numerics

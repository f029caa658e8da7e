#pragma once

#include "host/numerics/geometry.hpp"
#include "host/numerics/vectors.hpp"
#include "solvers/problem.hpp"

namespace pirp::continuum {

using namespace numerics;

/// Rows that are needed only once are built about this many cells at a time.
inline constexpr Index kCellsAtOnce = 1 << 24;

/// What a search on a continuum works in: the parameters, and the row at each of their values.
struct Space {
  const Domain& domain;
  const Family& family;

  [[nodiscard]] int dimensions() const { return static_cast<int>(domain.axes.size()); }
};

}  // namespace pirp::continuum

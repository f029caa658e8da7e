#pragma once

#include "common/backend_pool.hpp"
#include "host/numerics/geometry.hpp"
#include "host/numerics/vectors.hpp"
#include "solvers/problem.hpp"

namespace pirp::continuum {

using namespace numerics;

/// The bytes that a command may take on the host.
inline Index host_memory(const RunContext& context) {
  return context.backends != nullptr ? context.backends->memory_budget(context.backends->host()) : INT64_MAX;
}

/// Rows that are needed only once are built about this many cells at a time: enough to keep the threads busy,
/// in an eighth of the memory at most.
inline Index cells_at_once(const RunContext& context) {
  constexpr Index kEnough = 1 << 24, kShare = 8;
  return smaller(kEnough, host_memory(context) / (kShare * Index{sizeof(double)}));
}

/// What a search on a continuum works in: the parameters, and the row at each of their values.
struct Space {
  const Domain& domain;
  const Family& family;

  [[nodiscard]] int dimensions() const { return static_cast<int>(domain.axes.size()); }
};

}  // namespace pirp::continuum

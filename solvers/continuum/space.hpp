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

/// Rows that are needed only once are built about this many cells at a time: enough to keep the threads or a
/// card busy, few enough for the host's caches, and in an eighth of the memory at most.
inline Index cells_at_once(const RunContext& context) {
  constexpr Index kForThread = 1 << 20, kForCard = 1 << 24, kShare = 8;
  const bool on_card = context.backends != nullptr && context.backends->card_in_use();
  const Index enough = on_card || context.threads == 0 ? kForCard : kForThread * context.threads;
  return smaller(enough, host_memory(context) / (kShare * Index{sizeof(double)}));
}

/// The smallest batch of rows, and the first, which shows how long they are.
inline constexpr Index kFewRows = 8;

inline Index rows_at_once(const Shape& last_batch, const RunContext& context) {
  constexpr Index kMostGrowth = 8;  // The first rows lie in a corner, and may be far shorter than the rest.
  return larger(kFewRows, smaller(kMostGrowth * last_batch.rows,
                                  cells_at_once(context) * last_batch.rows / last_batch.cells));
}

/// Under K, of two rows that are so many standard errors apart.
inline double cosine_at(double distance) { return std::exp(-distance * distance / 4); }

/// A function's values at some points, whose rows are at hand.
using Objective = std::function<std::vector<double>(const Table& points, Channel& rows)>;

/// What a search on a continuum works in: the parameters, and the row at each of their values.
struct Space {
  const Domain& domain;
  const Family& family;

  [[nodiscard]] int dimensions() const { return static_cast<int>(domain.axes.size()); }
};

}  // namespace pirp::continuum

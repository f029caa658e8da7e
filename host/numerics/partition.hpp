// The adaptive partition of a box into cells that a test accepts.
//
// It is bisection, breadth first, so that running out of cells leaves the box evenly treated. A range that
// spans decades is split at the geometric mean of its ends. A jump or a kink is first located by interval
// bisection, and then gets a cell of its own between two neighbouring doubles.
#pragma once

#include <optional>

#include "common/run_context.hpp"
#include "host/numerics/domain.hpp"
#include "host/numerics/interval.hpp"

namespace pirp::numerics {

/// An interval for each axis. Along a listed axis, its ends are listed values.
using Box = std::vector<Interval>;

class CellTest {
 public:
  enum class Need { kNothing, kHalving, kBreak };

  virtual ~CellTest() = default;
  /// It lies wholly outside the domain.
  [[nodiscard]] virtual bool is_outside(const Box& cell) const = 0;
  [[nodiscard]] virtual Need need_along(const Box& cell, int axis) const = 0;
  /// False only if there is no jump or kink across this axis, however small.
  [[nodiscard]] virtual bool may_break(const Box& cell, int axis) const = 0;
  /// Whether a range that spans decades is split whatever need_along() would say.
  [[nodiscard]] virtual bool splits_decades() const { return true; }
};

struct Partition {
  std::vector<Box> cells;
  std::vector<Box> unresolved;  ///< The rest of the box, which would have taken too many cells.

  /// The ends of all cells along an axis, ascending.
  [[nodiscard]] std::vector<double> edges(int axis) const;
};

/// A stop leaves cells unresolved too.
Partition adaptive_partition(std::span<const Axis> axes, const CellTest& test, Index most_cells,
                             const RunContext& context);

/// Where a range within an axis is halved. Nowhere, if it holds no further value that could matter.
std::optional<double> halfway(const Interval& range, const Axis& axis);

/// Sets an axis's edges, and the breaks among them.
void set_edges(Axis& axis, std::vector<double> edges);

/// Whether two neighbouring edges of a partition enclose a jump or a kink.
bool is_break(double from, double to, const Axis& axis);

}  // namespace pirp::numerics

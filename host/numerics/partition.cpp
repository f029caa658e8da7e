#include "host/numerics/partition.hpp"

#include <algorithm>
#include <deque>
#include <numeric>

namespace pirp::numerics {
namespace {

/// A range whose ends are further apart than this factor spans decades.
constexpr double kWideRatio = 16;
/// In more dimensions, a cell for every combination of decades would be too many.
constexpr int kMostAxesByDecades = 3;
/// So many cells usually take a few milliseconds, and are all that most models need. A stop allows that long.
constexpr Index kCellsHoweverLate = 1000;
constexpr double kSecondsHoweverLate = 0.1;
/// Near 0 the doubles go on for a thousand halvings. They stop at this share of an axis, or of 1.
/// Below the second figure, too few doubles are left for a model to have features.
constexpr double kSmallestShare = 1e-40, kSmallestScale = 1e-300;
/// Enough tests for several descents to the last bit. More would mean that the enclosure is merely too wide.
constexpr int kMostBreakTests = 600;

/// Exact halves would land on round numbers, where a formula such as sin(x) / x is undefined.
constexpr double kOffCentre = 0.4967132;

bool spans_decades(const Interval& range) {
  const auto [near, far] = std::minmax({std::abs(range.low), std::abs(range.high)});
  return (range.low > 0 || range.high < 0) && far > kWideRatio * near;
}

class Partitioner {
 public:
  Partitioner(std::span<const Axis> axes, const CellTest& test) : axes_(axes), test_(test) {}

  /// The parts that a cell is cut into: itself alone, if it is resolved.
  std::vector<Box> parts_of(const Box& cell) {
    std::vector<Box> parts = {cell};
    for (int axis = 0; axis < std::ssize(axes_); ++axis) {
      const std::vector<Interval> pieces = pieces_along(cell, axis);
      if (pieces.empty()) continue;
      std::vector<Box> finer;
      for (const Box& part : parts) {
        for (const Interval& piece : pieces) finer.emplace_back(part)[axis] = piece;
      }
      parts = std::move(finer);
    }
    return parts;
  }

 private:
  /// Empty if the cell is to stay whole along this axis.
  std::vector<Interval> pieces_along(const Box& cell, int axis) {
    const Interval& range = cell[axis];
    const std::vector<double>& listed = axes_[axis].values;
    const std::optional<double> middle = halfway(range, axes_[axis]);
    if (!middle) return pieces_beside_zero(cell);
    // Even a plain power of the variable has a scale of its own in each decade.
    const bool is_wide = listed.empty() && spans_decades(range) && test_.splits_decades() &&
                         std::ssize(axes_) <= kMostAxesByDecades;
    const CellTest::Need need = is_wide ? CellTest::Need::kHalving : test_.need_along(cell, axis);
    if (need == CellTest::Need::kNothing) return {};
    if (!listed.empty()) {
      const auto above = std::ranges::upper_bound(listed, *middle);
      return {{range.low, above[-1]}, {*above, range.high}};
    }
    tests_left_ = kMostBreakTests;
    const std::optional<Interval> found =
        need == CellTest::Need::kBreak ? first_break(cell, axis) : std::nullopt;
    if (!found) return {{range.low, *middle}, {*middle, range.high}};
    std::vector<Interval> pieces = {{range.low, found->low}, *found, {found->high, range.high}};
    // 0 itself may differ from both sides, as in x != 0.
    if (found->low < 0 && 0 < found->high)
      pieces.insert(pieces.erase(pieces.begin() + 1), {{found->low, 0}, {0, found->high}});
    std::erase_if(pieces, [](const Interval& piece) { return piece.is_point(); });
    return pieces;
  }

  /// The last cell at 0 is cut again if the model has features at still smaller scales, as p^0.01 has. With
  /// several axes every scale would have them, as at the corner of a / (a + b).
  [[nodiscard]] std::vector<Interval> pieces_beside_zero(const Box& cell) const {
    const Interval& range = cell[0];
    if (axes_.size() > 1 || !axes_[0].values.empty() || !range.contains(0)) return {};
    std::vector<Interval> pieces = {{range.low, -kSmallestScale},
                                    {larger(range.low, -kSmallestScale), smaller(range.high, kSmallestScale)},
                                    {kSmallestScale, range.high}};
    std::erase_if(pieces, [](const Interval& piece) { return piece.width() == 0; });
    const auto has_features = [&](const Interval& piece) {
      return !piece.contains(0) && test_.need_along({piece}, 0) != CellTest::Need::kNothing;
    };
    return std::ranges::any_of(pieces, has_features) ? pieces : std::vector<Interval>();
  }

  std::optional<Interval> first_break(Box cell, int axis) {
    if (--tests_left_ < 0 || !test_.may_break(cell, axis)) return {};
    const Interval range = cell[axis];
    const std::optional<double> middle = halfway(range, axes_[axis]);
    if (!middle) return range;
    cell[axis] = {range.low, *middle};
    if (const std::optional<Interval> found = first_break(cell, axis)) return found;
    cell[axis] = {*middle, range.high};
    return first_break(cell, axis);
  }

  std::span<const Axis> axes_;
  const CellTest& test_;
  int tests_left_ = 0;
};

}  // namespace

std::optional<double> halfway(const Interval& range, const Axis& axis) {
  const double low = range.low, high = range.high;
  if (range.contains(0) && high - low <= kSmallestShare * smaller(1.0, axis.width())) return {};
  double middle = spans_decades(range)
                      ? std::copysign(std::sqrt(std::abs(low)) * std::sqrt(std::abs(high)), low)
                      : std::lerp(low, high, kOffCentre);
  if (middle <= low || middle >= high) middle = std::midpoint(low, high);
  if (!axis.values.empty()) return middle < high ? middle : low;
  return low < middle && middle < high ? std::optional(middle) : std::nullopt;
}

bool is_break(double from, double to, const Axis& axis) {
  return axis.values.empty() && !halfway({from, to}, axis);
}

void set_edges(Axis& axis, std::vector<double> edges) {
  axis.breaks.clear();
  for (std::size_t i = 1; i < edges.size(); ++i) {
    if (is_break(edges[i - 1], edges[i], axis))
      axis.breaks.insert(axis.breaks.end(), {edges[i - 1], edges[i]});
  }
  axis.edges = std::move(edges);
}

std::vector<double> Partition::edges(int axis) const {
  std::vector<double> all;
  for (const std::vector<Box>* list : {&cells, &unresolved}) {
    for (const Box& cell : *list) all.insert(all.end(), {cell[axis].low, cell[axis].high});
  }
  std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

Partition adaptive_partition(std::span<const Axis> axes, const CellTest& test, Index most_cells,
                             const RunContext& context) {
  Box whole;
  for (const Axis& axis : axes) whole.emplace_back(axis.low, axis.high);
  Partitioner partitioner(axes, test);
  Partition partition;
  std::deque<Box> waiting = {whole};
  const Stopwatch clock;
  while (!waiting.empty() && std::ssize(partition.cells) + std::ssize(waiting) < most_cells) {
    const bool is_small = std::ssize(partition.cells) + std::ssize(waiting) <= kCellsHoweverLate &&
                          clock.seconds() < kSecondsHoweverLate;
    if (!is_small && context.stopped()) break;
    const Box cell = std::move(waiting.front());
    waiting.pop_front();
    if (test.is_outside(cell)) continue;
    std::vector<Box> parts = partitioner.parts_of(cell);
    if (parts.size() == 1) {
      partition.cells.push_back(cell);
    } else {
      std::ranges::move(parts, std::back_inserter(waiting));
    }
  }
  partition.unresolved.assign(waiting.begin(), waiting.end());
  return partition;
}

}  // namespace pirp::numerics

#include "host/expr/minimize.hpp"

#include <algorithm>
#include <map>

#include "host/expr/derivative.hpp"
#include "host/expr/dual.hpp"
#include "host/expr/function.hpp"

namespace pirp::expr {
namespace {

using numerics::Box;
using numerics::Interval;

/// An isolated minimum takes hundreds. One along a ridge takes no end of them.
constexpr int kMostCells = 20'000;

/// A sum as terms of which no two share a variable.
std::vector<Expr> independent_terms(const Expr& sum) {
  std::vector<Expr> terms;
  for (Expr term : summands(sum)) {
    const Mask own = term.mask();
    for (const Expr& other : terms) {
      if (other.uses(own)) term += other;
    }
    std::erase_if(terms, [&](const Expr& other) { return other.uses(own); });
    if (!term.is_constant()) terms.push_back(term);
  }
  return terms;
}

bool has_steps(const Expr& formula) {
  return std::ranges::any_of(all_nodes({&formula, 1}),
                             [](const Expr& node) { return is_step(node) || node.is(Op::kSelect); });
}

class BranchAndBound {
 public:
  BranchAndBound(const Expr& formula, std::span<const Axis> axes) : function_(formula), axes_(axes) {
    if (has_steps(formula)) return;
    for (int k = 0; k < std::ssize(axes); ++k) slopes_.emplace_back(derivative(formula, Expr::variable(k)));
  }

  std::optional<numerics::PointValue> run(const IsClose& is_close) {
    Box whole;
    for (const Axis& axis : axes_) whole.emplace_back(axis.low, axis.high);
    add(whole);
    for (int cells = 0; cells < kMostCells && std::isfinite(best_.value); ++cells) {
      if (waiting_.empty() || is_close(best_.value - waiting_.begin()->first, best_.point)) return best_;
      auto [cell, axis] = std::move(waiting_.extract(waiting_.begin()).mapped());
      const Interval range = cell[axis];
      const std::optional<double> middle = numerics::halfway(range, axes_[axis]);
      cell[axis] = {range.low, middle.value_or(range.low)};
      add(cell);
      cell[axis] = {middle.value_or(range.high), range.high};
      add(cell);
    }
    return {};
  }

 private:
  [[nodiscard]] Dual<Interval> along(const Box& cell, std::size_t axis) const {
    std::vector<Dual<Interval>> inputs;
    for (std::size_t k = 0; k < cell.size(); ++k) inputs.push_back({cell[k], k == axis ? 1 : 0});
    Dual<Interval> found;
    function_.evaluate<Dual<Interval>>(inputs, {&found, 1});
    // The symbolic slope is far tighter where a curve saturates, but it is blind to jumps.
    Interval symbolic = NAN;
    if (!slopes_.empty()) slopes_[axis].evaluate<Interval>(cell, {&symbolic, 1});
    if (!symbolic.may_be_nan) found.slope = symbolic;
    return found;
  }

  void add(Box cell) {
    double enclosed = -kInfinity, fall = 0, steepest = -1;
    int axis = -1;
    for (int k = 0; k < std::ssize(cell); ++k) {
      if (cell[k].is_point()) continue;
      const auto [value, slope] = along(cell, k);
      enclosed = std::max(enclosed, value.low);
      const Interval sure = slope.may_be_nan ? Interval::whole_line() : slope;
      if (sure.low >= 0 || sure.high <= 0) {
        cell[k] = sure.low >= 0 ? cell[k].low : cell[k].high;
        continue;
      }
      const double change = sure.magnitude() * cell[k].width() / 2;
      fall += change;
      if (change > steepest) std::tie(steepest, axis) = std::pair(change, k);
    }
    Point centre;
    for (const Interval& range : cell) centre.push_back(std::lerp(range.low, range.high, 0.5));
    const double value = function_(centre), bound = std::max(enclosed, value - fall);
    if (best_.point.empty() || value < best_.value || std::isnan(value)) best_ = {centre, value};
    if (axis >= 0 && bound < best_.value) waiting_.emplace(bound, std::pair(std::move(cell), axis));
  }

  Function function_;
  std::vector<Function> slopes_;
  std::span<const Axis> axes_;
  numerics::PointValue best_{};
  std::multimap<double, std::pair<Box, int>> waiting_;  ///< By bound, each with the axis to halve.
};

}  // namespace

std::optional<numerics::PointValue> minimize(const Expr& formula, std::span<const Axis> axes,
                                             const IsClose& is_close) {
  // In one search, the cells in doubt for each independent term would multiply.
  const Function whole(formula);
  Point best;
  for (const Axis& axis : axes) best.push_back(axis.low);
  for (const Expr& term : independent_terms(formula)) {
    std::vector<Axis> own(axes.begin(), axes.end());
    for (std::size_t k = 0; k < own.size(); ++k) {
      if (!term.uses(Mask{1} << k)) own[k] = Axis::pinned(best[k]);
    }
    const std::optional<numerics::PointValue> found = BranchAndBound(term, own).run(is_close);
    if (!found) return {};
    best = found->point;
  }
  return numerics::PointValue{best, whole(best)};
}

}  // namespace pirp::expr

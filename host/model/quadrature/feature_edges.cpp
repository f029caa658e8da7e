#include "host/model/quadrature/feature_edges.hpp"

#include <algorithm>

#include "host/expr/derivative.hpp"
#include "host/expr/roughness.hpp"
#include "host/model/quadrature/quadrature.hpp"
#include "host/numerics/partition.hpp"

namespace pirp::model {
namespace {

using numerics::Box;

/// Shares of a function's usual size: of what may hide in a cell, and of the rise beside a root.
constexpr double kNegligibleFeature = 1e-9, kNegligibleRoot = 1e-5;
/// Beside a narrow peak a function underflows, and cells must not be spent on that.
constexpr double kLeastUsualSize = 1e-100;
/// A wave in a heavy tail has no end. What these leave unresolved is left to the nodes.
constexpr Index kMostCells = 4096;
/// A cell this much narrower than the gaps between the nodes holds too little mass to matter, even at a pole.
constexpr double kLeastShareOfGap = 1e-10;
/// So many nodes integrate what a cell holds.
constexpr double kNodesInCell = 2;

/// Of a function of a node's position. Jumps and kinks are among the law's breaks, and are passed over.
class FeatureTest final : public numerics::CellTest {
 public:
  FeatureTest(const Expr& function, std::span<const double> positions) : function_(function) {
    std::vector<double> sizes;
    for (const double& position : positions) {
      if (const double value = function_({&position, 1}); std::isfinite(value))
        sizes.push_back(std::abs(value));
    }
    std::ranges::sort(sizes);
    usual_size_ = std::max(kLeastUsualSize, sizes.empty() ? 0 : sizes[sizes.size() / 2]);
    for (std::size_t i = 1; i < positions.size(); ++i)
      least_width_ = std::min(least_width_, kLeastShareOfGap * (positions[i] - positions[i - 1]));
  }

  [[nodiscard]] bool is_outside(const Box&) const override { return false; }
  [[nodiscard]] bool may_break(const Box&, int) const override { return false; }
  [[nodiscard]] Need need_along(const Box& cell, int) const override {
    const Variation position{.value = cell[0], .slope = cell[0].width()};
    Variation found;
    function_.evaluate<Variation>({&position, 1}, {&found, 1});
    const bool is_rough = found.roughness[Variation::kHidden] > kNegligibleFeature * usual_size_ ||
                          found.roughness[Variation::kMild] > kNegligibleRoot * usual_size_;
    return is_rough && cell[0].width() > least_width_ ? Need::kHalving : Need::kNothing;
  }
  [[nodiscard]] bool splits_decades() const override { return false; }

 private:
  Function function_;
  double usual_size_, least_width_ = kInfinity;
};

}  // namespace

bool may_have_features(const Expr& function) {
  return std::ranges::any_of(in_order({&function, 1}, is_step), [](const Expr& node) {
    return has_scale(node) && !is_step(node) && !node.is(Op::kAbs) && !node.is(Op::kMin) &&
           !node.is(Op::kMax) && !(node.is(Op::kDivide) && node[1].is_constant());
  });
}

std::vector<double> feature_edges(const OutputGrid& grid, const std::vector<Expr>& functions) {
  const Expr variable = Expr::variable(grid.variable());
  std::vector<double> positions, edges;
  for (const Expr& function : functions) {
    if (grid.kind() == OutputGrid::kCounts || function.mask() != variable.mask() ||
        !may_have_features(function))
      continue;
    if (positions.empty()) positions = grid.nodes(kFine).positions;
    const FeatureTest test(
        substitute(substitute(function, grid.to_position()), {{variable, Expr::variable(0)}}), positions);
    const Axis range{positions.front(), positions.back()};
    for (const Box& cell : numerics::adaptive_partition({&range, 1}, test, kMostCells, {}).cells) {
      const auto above = std::upper_bound(positions.begin() + 1, positions.end() - 1, cell[0].low);
      if (kNodesInCell * (above[0] - above[-1]) > cell[0].width())
        edges.insert(edges.end(), {cell[0].low, cell[0].high});
    }
  }
  std::ranges::sort(edges);
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  return edges.empty() ? edges : grid.values(edges);
}

}  // namespace pirp::model

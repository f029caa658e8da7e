#include "host/model/resolution/removable_poles.hpp"

#include <algorithm>

namespace pirp::model {
namespace {

/// The constant, in a place that no law uses.
constexpr int kStandIn = kTermWeight;

}  // namespace

RemovablePoles::RemovablePoles(std::vector<Expr> formulas) : formulas_(std::move(formulas)) {
  std::vector<Expr> denominators;
  for (const Expr& node : all_nodes(formulas_)) {
    if (!node.is(Op::kDivide) || node[1].is_constant() || node.indices() != 0) continue;
    quotients_.push_back(node);
    denominators.push_back(node[1]);
  }
  denominators_ = Function(denominators);
}

const Function* RemovablePoles::without_those_in(const numerics::Box& cell, std::span<const int> variables,
                                                 Values& context) const {
  if (quotients_.empty()) return nullptr;
  std::vector<numerics::Interval> ranges(quotients_.size(), NAN);
  std::vector<double> values(quotients_.size());
  Values at = context;
  for (int corner = 0; corner < 1 << cell.size(); ++corner) {
    for (std::size_t k = 0; k < cell.size(); ++k)
      at[variables[k]] = (corner >> k & 1) != 0 ? cell[k].high : cell[k].low;
    denominators_(at, values);
    for (std::size_t i = 0; i < values.size(); ++i) ranges[i] = hull(ranges[i], values[i]);
  }
  std::vector<bool> crossed(ranges.size());
  context[kStandIn] = kInfinity;
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    crossed[i] = ranges[i].low < 0 && 0 < ranges[i].high;
    if (crossed[i]) context[kStandIn] = std::min(context[kStandIn], ranges[i].magnitude());
  }
  if (std::ranges::count(crossed, true) == 0) return nullptr;
  if (const auto found = compiled_.find(crossed); found != compiled_.end()) return &found->second;

  // Operands come first, so a numerator has lost its own poles by the time that it is used.
  Substitution without;
  for (std::size_t i = 0; i < crossed.size(); ++i) {
    if (crossed[i])
      without.emplace_back(quotients_[i], substitute(quotients_[i][0], without) / Expr::variable(kStandIn));
  }
  std::vector<Expr> regular = formulas_;
  for (Expr& formula : regular) formula = substitute(formula, without);
  return &compiled_.emplace(crossed, Function(regular)).first->second;
}

}  // namespace pirp::model

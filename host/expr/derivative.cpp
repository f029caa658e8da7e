#include "host/expr/derivative.hpp"

#include <array>
#include <unordered_map>

#include "host/expr/chain_rule.hpp"
#include "host/expr/saturation.hpp"

namespace pirp::expr {
namespace {

class Differentiator {
 public:
  explicit Differentiator(const Expr& variable) : variable_(variable), mask_(variable.mask() & ~kAnyIndex) {}

  Expr slope_of(const Expr& e) {
    if (e.same(variable_)) return 1;
    if (!e.uses(mask_) || is_step(e) || e.operands().empty()) return zero_;
    if (const auto found = known_.find(e.hash()); found != known_.end()) return found->second;
    const std::optional<Expr> of_quotient = e.is(Op::kDivide) ? saturating_slope(e) : std::nullopt;
    return known_.emplace(e.hash(), of_quotient ? *of_quotient : chained_slope(e)).first->second;
  }

 private:
  Expr chained_slope(const Expr& e) {
    if (e.is(kSum))
      return variable_.operands().empty() ? Expr::sum(e.bound_index(), e.count(), slope_of(e[0])) : zero_;
    std::array<Expr, 3> slopes{zero_, zero_, zero_};
    for (int i = 0; i < std::ssize(e.operands()); ++i) slopes[i] = slope_of(e[i]);
    const Expr& second = e.operands().size() > 1 ? e[1] : zero_;
    return chain_rule(e.op(), e, e[0], second, slopes[0], slopes[1], slopes[2]);
  }

  /// Where a quotient levels off, the quotient rule would cancel, or overflow.
  std::optional<Expr> saturating_slope(const Expr& e) {
    const Expr& total = e[1];
    for (int side = 0; total.is(Op::kAdd) && side < 2; ++side) {
      const Expr &power = total[side], &offset = total[1 - side];
      if (!power.is(Op::kExp) || offset.uses(mask_) || e[0].uses(mask_)) continue;
      return -times(e, slope_of(power[0]) / (1 + offset * exp(-power[0])));
    }
    const std::optional<Saturation> form = as_saturation(e);
    if (!form || form->shared.is_constant()) return {};
    const Expr share = form->shared / total;
    return slope_of(form->rest) * share +
           form->rest * (slope_of(form->shared) * (form->other / total) - share * slope_of(form->other)) /
               total;
  }

  Expr variable_, zero_;
  Mask mask_;
  std::unordered_map<std::uint64_t, Expr> known_;
};

}  // namespace

bool is_step(const Expr& node) {
  return node.is(Op::kLess) || node.is(Op::kLessEqual) || node.is(Op::kEqual) || node.is(Op::kFloor) ||
         node.is(kElement);
}

Expr derivative(const Expr& expr, const Expr& variable) { return Differentiator(variable).slope_of(expr); }

std::vector<Expr> derivatives(const Expr& expr, std::span<const Expr> parts) {
  std::unordered_map<std::uint64_t, Expr> slopes;
  Mask varying = 0;
  for (const Expr& part : parts) {
    slopes[part.hash()] = 0;
    varying |= part.mask() & ~kAnyIndex;
  }
  const auto is_end = [&, ends = slopes](const Expr& e) {
    return ends.contains(e.hash()) || !e.uses(varying) || is_step(e);
  };
  const std::vector<Expr> nodes = in_order({&expr, 1}, is_end);
  slopes[expr.hash()] = 1;
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    const std::span<const Expr> operands = is_end(*node) ? std::span<const Expr>() : node->operands();
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const Expr partial = chain_rule<Expr>(node->op(), *node, operands[0], operands[operands.size() > 1],
                                            i == 0, i == 1, i == 2);
      // A branch that is not taken may be undefined.
      slopes[operands[i].hash()] += times(slopes[node->hash()], partial);
    }
  }
  std::vector<Expr> found;
  for (const Expr& part : parts) found.push_back(slopes[part.hash()]);
  return found;
}

Expr trigamma(const Expr& x) {
  const Expr placeholder = Expr::variable(0);
  static const Expr kFormula = derivative(digamma(placeholder), placeholder);
  return substitute(kFormula, {{placeholder, x}});
}

}  // namespace pirp::expr

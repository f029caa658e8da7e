#include "host/expr/derivative.hpp"

#include <array>
#include <unordered_map>

#include "host/expr/chain_rule.hpp"

namespace pirp::expr {
namespace {

class Differentiator {
 public:
  explicit Differentiator(const Expr& variable) : variable_(variable) {}

  Expr slope_of(const Expr& e) {
    if (!e.uses(variable_) || is_step(e)) return zero_;
    if (e.operands().empty()) return 1;
    if (const auto found = known_.find(e.hash()); found != known_.end()) return found->second;
    std::array<Expr, 3> slopes{zero_, zero_, zero_};
    for (int i = 0; i < std::ssize(e.operands()); ++i) slopes[i] = slope_of(e[i]);
    const Expr& second = e.operands().size() > 1 ? e[1] : zero_;
    const Expr slope = chain_rule(e.op(), e, e[0], second, slopes[0], slopes[1], slopes[2]);
    return known_.emplace(e.hash(), slope).first->second;
  }

 private:
  /// What lies under a step need not be differentiated at all.
  static bool is_step(const Expr& e) {
    return e.is(Op::kLess) || e.is(Op::kLessEqual) || e.is(Op::kEqual) || e.is(Op::kFloor);
  }

  Expr variable_, zero_;
  std::unordered_map<std::uint64_t, Expr> known_;
};

}  // namespace

Expr derivative(const Expr& expr, const Expr& variable) { return Differentiator(variable).slope_of(expr); }

Expr trigamma(const Expr& x) {
  const Expr placeholder = Expr::variable(0);
  static const Expr kFormula = derivative(digamma(placeholder), placeholder);
  return substitute(kFormula, {{placeholder, x}});
}

}  // namespace pirp::expr

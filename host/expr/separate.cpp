#include "host/expr/separate.hpp"

#include <algorithm>

namespace pirp::expr {
namespace {

/// Products of sums grow exponentially when they are multiplied out.
constexpr std::size_t kMostTerms = 64;

using Terms = std::vector<Term>;

void add_term(Terms& terms, const Expr& feature, const Expr& coefficient) {
  const auto found =
      std::ranges::find_if(terms, [&](const Term& term) { return term.feature.same(feature); });
  if (found == terms.end()) return terms.push_back({feature, coefficient});
  found->coefficient += coefficient;
}

std::optional<Terms> product_of(const Terms& left, const Terms& right, const Expr& variable) {
  Terms terms;
  for (const Term& a : left) {
    for (const Term& b : right) {
      const std::optional<int> i = power_of(a.feature, variable), j = power_of(b.feature, variable);
      const auto [first, second] =
          std::minmax({a.feature, b.feature}, [](auto& p, auto& q) { return p.hash() < q.hash(); });
      add_term(terms, i && j ? pow(variable, *i + *j) : first * second, a.coefficient * b.coefficient);
    }
  }
  return terms.size() > kMostTerms ? std::nullopt : std::optional(terms);
}

std::optional<Terms> expanded(const Expr& e, const Expr& variable, Mask shared) {
  if (e.is(Op::kNegate)) return separate(-1 * e[0], variable, shared);
  if (e.is(Op::kDivide) && !e[1].same(e[0]) && (!e[1].uses(variable) || !e[0].is(1))) {
    return separate(e[0] * (1 / e[1]), variable, shared);
  }
  if (e.is(Op::kLog) && e[0].is(Op::kMultiply) && e.uses(~(variable.mask() | shared))) {
    return separate(log(abs(e[0][0])) + log(abs(e[0][1])), variable, shared);
  }
  const bool is_sum = e.is(Op::kAdd) || e.is(Op::kSubtract);
  if (!is_sum && !e.is(Op::kMultiply) && !e.is(Op::kTimes)) return {};
  std::optional<Terms> left = separate(e[0], variable, shared);
  const std::optional<Terms> right = e[1].same(e[0]) ? left : separate(e[1], variable, shared);
  if (!left || !right) return {};
  if (!is_sum) return product_of(*left, *right, variable);
  for (const Term& term : *right)
    add_term(*left, term.feature, e.is(Op::kAdd) ? term.coefficient : -term.coefficient);
  return left;
}

}  // namespace

std::optional<Terms> separate(const Expr& expr, const Expr& variable, Mask shared) {
  if (!expr.uses(variable)) return Terms{{1, expr}};
  if (std::optional<Terms> terms = expanded(expr, variable, shared)) {
    std::erase_if(*terms, [](const Term& term) { return term.coefficient.is(0); });
    return terms;
  }
  return expr.uses(~(variable.mask() | shared)) ? std::nullopt : std::optional(Terms{{expr, 1}});
}

std::optional<int> power_of(const Expr& feature, const Expr& variable) {
  for (int power = 0; power <= kHighestExpandedPower; ++power) {
    if (feature.same(pow(variable, power))) return power;
  }
  return {};
}

}  // namespace pirp::expr

#include "host/lowering/log_weight.hpp"

#include <algorithm>

namespace pirp::lowering {

using namespace expr;

namespace {

bool is_square_of_exponential(const Expr& formula) {
  return formula.is(Op::kMultiply) && formula[0].is(Op::kExp) && formula[0].same(formula[1]);
}

/// A sum of multiples of distinct terms.
class Combination {
 public:
  void add(double multiple, const Expr& formula) {
    const bool is_sum = formula.is(Op::kAdd) || formula.is(Op::kSubtract);
    if (formula.is_constant()) {
      constant_ += multiple * formula.value();
    } else if (const std::optional<Expr> u = argument_of_log1p_exp(formula)) {
      add_log1p_exp(multiple, formula, *u);
    } else if (is_sum) {
      add(multiple, formula[0]);
      add(formula.is(Op::kAdd) ? multiple : -multiple, formula[1]);
    } else if (formula.is(Op::kNegate)) {
      add(-multiple, formula[0]);
    } else if (formula.is(Op::kDivide) && formula[1].is(2)) {
      add(multiple / 2, formula[0]);
    } else {
      add_term(multiple, formula);
    }
  }

  /// Of |factor|. A product is taken apart, so that no exponential in it can underflow.
  void add_logarithm(double multiple, const Expr& factor) {
    const bool moves = factor.uses(kAnyInput);
    if (factor.is(Op::kExp)) {
      add(multiple, factor[0]);
    } else if (moves && (factor.is(Op::kMultiply) || factor.is(Op::kDivide))) {
      add_logarithm(multiple, factor[0]);
      add_logarithm(factor.is(Op::kMultiply) ? multiple : -multiple, factor[1]);
    } else if (factor.is(Op::kSqrt)) {
      add_logarithm(multiple / 2, factor[0]);
    } else if (factor.is(Op::kAdd) && factor[0].is(1) && is_square_of_exponential(factor[1])) {
      add(multiple, log1p(exp(2 * factor[1][0][0])));
    } else {
      add(multiple, log(abs(factor)));
    }
  }

  [[nodiscard]] Expr total() const {
    Expr sum = constant_;
    for (const auto& [multiple, term] : terms_) {
      const Expr size = std::abs(multiple) * term;
      sum = multiple < 0 ? sum - size : sum + size;
    }
    return sum;
  }

 private:
  void add_term(double multiple, const Expr& term) {
    const auto known =
        std::ranges::find_if(terms_, [&](const auto& entry) { return entry.second.same(term); });
    (known == terms_.end() ? terms_.emplace_back(0, term) : *known).first += multiple;
  }

  /// Where that of -u is at hand, log1p_exp(u) is that plus u.
  void add_log1p_exp(double multiple, const Expr& formula, const Expr& u) {
    const auto mirror = std::ranges::find_if(terms_, [&](const auto& entry) {
      const std::optional<Expr> other = argument_of_log1p_exp(entry.second);
      return other && other->same(-u);
    });
    if (mirror == terms_.end()) return add_term(multiple, formula);
    mirror->first += multiple;
    u.is(Op::kNegate) ? add_term(-multiple, u[0]) : add_term(multiple, u);
  }

  double constant_ = 0;
  std::vector<std::pair<double, Expr>> terms_;
};

}  // namespace

Expr log_of_weight(const Expr& weight) {
  Combination terms;
  terms.add_logarithm(1, weight);
  return terms.total();
}

std::optional<Expr> argument_of_log1p_exp(const Expr& formula) {
  if (formula.is(Op::kLog1p) && formula[0].is(Op::kExp)) return formula[0][0];
  if (!formula.is(Op::kAdd) || !formula[0].is(Op::kSelect) || !formula[0][0].is(Op::kLess)) return {};
  const Expr &high = formula[0], &test = high[0], &x = test[0], &y = test[1], &rest = formula[1];
  if (!(x.is(0) || y.is(0)) || !high.same(select(test, y, x))) return {};
  if (!rest.is(Op::kLog1p) || !rest[0].is(Op::kExp) || !rest[0][0].is(Op::kSubtract)) return {};
  const Expr &low = rest[0][0][0], &shift = rest[0][0][1];
  const bool is_shifted = shift.is(Op::kMax) && shift[0].same(high) && shift[1].value() <= 0;
  return is_shifted && low.same(select(test, x, y)) ? std::optional(x.is(0) ? y : x) : std::nullopt;
}

}  // namespace pirp::lowering

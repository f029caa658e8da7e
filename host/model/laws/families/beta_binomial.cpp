// A binomial count of N trials whose chance is beta(alpha, beta).
#include "host/model/laws/formulas.hpp"
#include "host/model/laws/special_functions.hpp"

namespace pirp::model::families {
namespace {

class BetaBinomial final : public LawFamily {
 public:
  BetaBinomial()
      : LawFamily({.name = "beta_binomial",
                   .signature = "N, alpha, beta",
                   .examples = {"20, 2, 5", "7, 0.3, 0.2", "300, 4e9, 1e9"},
                   .limit = Limit::kNormal}) {}

  void define(Law& law, const ArgumentChecks& need) const override {
    const Expr &y = law.variable, n = need.trials(0), a = need.positive(1, "first shape"),
               b = need.positive(2, "second shape");
    law.discrete = true;
    law.support = {0, n};
    law.log_density = log_choose(n, y) + log_rising(a, y) + log_rising(b, n - y) - log_rising(a + b, n);
    // The chance is sub-Gaussian, and so is the count given the chance.
    const SymbolicInterval likely =
        around(n * (a / (a + b)), sqrt(tail_depth() / 2 * n * (1 + n / (a + b + 1))));
    law.reach = {max(likely.low, 0), min(likely.high, n)};
  }

  [[nodiscard]] std::optional<Expr> variance(Arguments arguments) const override {
    const Expr &n = arguments[0], total = arguments[1] + arguments[2];
    return n * (arguments[1] / total) * (arguments[2] / total) * ((total + n) / (total + 1));
  }

  [[nodiscard]] std::optional<Expr> moment(const Law& law, int power) const override {
    const Expr &n = law.arguments[0], &a = law.arguments[1], &b = law.arguments[2];
    return count_moment(power, [&](int i) { return (n - i) * (a + i) / (a + b + i); });
  }
};

}  // namespace

const LawFamily& beta_binomial() {
  static const BetaBinomial kFamily;
  return kFamily;
}

}  // namespace pirp::model::families

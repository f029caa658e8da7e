// The successes among N draws, without replacement, from a successes and b failures.
#include "host/model/laws/formulas.hpp"
#include "host/model/laws/special_functions.hpp"

namespace pirp::model::families {
namespace {

class Hypergeometric final : public LawFamily {
 public:
  Hypergeometric()
      : LawFamily({.name = "hypergeometric",
                   .signature = "N, a, b",
                   .examples = {"20, 30, 70", "9, 6, 5", "40, 2e8, 7e8"},
                   .limit = Limit::kNormal}) {}

  void define(Law& law, const ArgumentChecks& need) const override {
    const Expr &y = law.variable, draws = need.count(0, "number of draws"),
               good = need.count(1, "number of successes"), bad = need.count(2, "number of failures");
    law.checks.push_back(
        {draws <= good + bad, draws, "the number of draws of hypergeometric must be at most a + b"});
    law.discrete = true;
    law.support = {max(draws - bad, 0), min(draws, good)};
    const auto log_ways = [](const Expr& all, const Expr& some) {
      return log_rising(all - some + 1, some) - lgamma(some + 1);
    };
    law.log_density = log_ways(good, y) + log_ways(bad, draws - y) - log_ways(good + bad, draws);
    // It is more concentrated than draws with replacement (Hoeffding 1963).
    const Expr total = max(good + bad, 1), mean = draws * (good / total);
    const SymbolicInterval likely = around(mean, bernstein_radius(mean * (bad / total)));
    law.reach = {max(likely.low, law.support.low), min(likely.high, law.support.high)};
  }

  [[nodiscard]] std::optional<Expr> variance(Arguments arguments) const override {
    const Expr &draws = arguments[0], total = max(arguments[1] + arguments[2], 1);
    return draws * (arguments[1] / total) * (arguments[2] / total) * ((total - draws) / max(total - 1, 1));
  }

  [[nodiscard]] std::optional<Expr> moment(const Law& law, int power) const override {
    const Expr &draws = law.arguments[0], &good = law.arguments[1], &bad = law.arguments[2];
    return count_moment(power, [&](int i) { return (draws - i) * (good - i) / max(good + bad - i, 1); });
  }
};

}  // namespace

const LawFamily& hypergeometric() {
  static const Hypergeometric kFamily;
  return kFamily;
}

}  // namespace pirp::model::families

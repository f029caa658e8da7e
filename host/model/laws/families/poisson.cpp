// P(y) = lambda^y exp(-lambda) / y!, for y from 0.
#include "host/model/laws/formulas.hpp"
#include "host/model/laws/special_functions.hpp"

namespace pirp::model::families {
namespace {

class Poisson final : public LawFamily {
 public:
  Poisson()
      : LawFamily({.name = "poisson",
                   .signature = "lambda",
                   .examples = {"7.5", "0.01", "3000"},
                   .limit = Limit::kNormal}) {}

  void define(Law& law, const ArgumentChecks& need) const override {
    const Expr &y = law.variable, mean = need.not_negative(0, "mean");
    law.discrete = true;
    law.support.low = 0;
    law.log_density = times(y, log(mean)) - mean - lgamma(y + 1);
    law.reach = poisson_reach({mean, mean});
  }

  [[nodiscard]] std::optional<Tails> costly_tails(const Law& law) const override {
    return count_tails(law, [&](const Expr& k) {
      const Tails of_wait = incomplete_gamma(k + 1, law.arguments[0]);
      return Tails{of_wait.above, of_wait.below};
    });
  }

  [[nodiscard]] std::optional<FisherMatrix> fisher_information(Arguments arguments) const override {
    return diagonal_matrix({1 / arguments[0]});
  }

  [[nodiscard]] std::optional<Expr> variance(Arguments arguments) const override { return arguments[0]; }

  [[nodiscard]] std::optional<Expr> moment(const Law& law, int power) const override {
    return count_moment(power, [&](int) { return law.arguments[0]; });
  }

  [[nodiscard]] std::optional<Law> sum(const Law& draw, const Expr& feature, double count) const override {
    if (!feature.same(draw.variable)) return {};
    return make_law(*this, {count * draw.arguments[0]}, draw.variable);
  }
};

}  // namespace

const LawFamily& poisson() {
  static const Poisson kFamily;
  return kFamily;
}

}  // namespace pirp::model::families

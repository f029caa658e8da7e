// p(y) = y^(alpha - 1) (1 - y)^(beta - 1) / B(alpha, beta), on [0, 1].
#include "host/model/laws/formulas.hpp"
#include "host/model/laws/special_functions.hpp"

namespace pirp::model::families {
namespace {

class Beta final : public LawFamily {
 public:
  Beta()
      : LawFamily({.name = "beta",
                   .signature = "alpha, beta",
                   .examples = {"0.5, 3", "40, 70"},
                   .limit = Limit::kNormal}) {}

  void define(Law& law, const ArgumentChecks& need) const override {
    const Expr &y = law.variable, a = need.positive(0, "first shape"), b = need.positive(1, "second shape");
    law.support = {0, 1};
    law.log_density = times(a - 1, log(y)) + times(b - 1, log1p(-y)) + lgamma(a + b) - lgamma(a) - lgamma(b);
    // It is sub-Gaussian with variance 1 / (4 (a + b + 1)) (Marchal and Arbel 2017).
    const SymbolicInterval likely = around(a / (a + b), sqrt(tail_depth() / (2 * (a + b + 1))));
    law.reach = {max(likely.low, 0), min(likely.high, 1)};
    const Expr total = max(a, 1) + max(b, 1), centre = max(a, 1) / total;
    law.bumps = {{centre, sqrt(centre * (1 - centre) / total)}};
    law.singular = true;
  }

  [[nodiscard]] std::optional<Tails> costly_tails(const Law& law) const override {
    return incomplete_beta(law.arguments[0], law.arguments[1], law.variable, 1 - law.variable);
  }

  [[nodiscard]] std::optional<FisherMatrix> fisher_information(Arguments arguments) const override {
    const Expr &a = arguments[0], &b = arguments[1];
    const Expr shared = trigamma(a + b);
    return FisherMatrix{{trigamma(a) - shared, -shared}, {-shared, trigamma(b) - shared}};
  }

  [[nodiscard]] std::optional<Expr> moment(const Law& law, int power) const override {
    const Expr &a = law.arguments[0], &b = law.arguments[1];
    return product_of_first(power, [&](int i) { return (a + i) / (a + b + i); });
  }

  [[nodiscard]] Draw sampler(std::span<const double> arguments) const override {
    return [a = arguments[0], b = arguments[1]](Random& random) {
      const double first = draw_gamma(a, random);
      return first / (first + draw_gamma(b, random));
    };
  }
};

}  // namespace

const LawFamily& beta() {
  static const Beta kFamily;
  return kFamily;
}

}  // namespace pirp::model::families

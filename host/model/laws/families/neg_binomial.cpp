// A Poisson count whose mean is gamma(alpha, beta).
#include "host/model/laws/formulas.hpp"

namespace pirp::model::families {
namespace {

class NegBinomial final : public LawFamily {
 public:
  NegBinomial()
      : LawFamily({.name = "neg_binomial",
                   .signature = "alpha, beta",
                   .examples = {"2.5, 0.4", "0.3, 2"},
                   .limit = Limit::kNormal}) {}

  void define(Law& law, const ArgumentChecks& need) const override {
    const Expr &y = law.variable, shape = need.positive(0, "shape"), rate = need.positive(1, "inverse scale");
    law.discrete = true;
    law.support.low = 0;
    law.log_density =
        lgamma(y + shape) - lgamma(shape) - lgamma(y + 1) - shape * log1p(1 / rate) - y * log1p(rate);
    law.reach = poisson_reach(make_law(gamma(), {shape, rate}, y).reach);
  }

  [[nodiscard]] std::optional<Tails> costly_tails(const Law& law) const override {
    return negative_binomial_tails(law, law.arguments[0], law.arguments[1], 1);
  }

  [[nodiscard]] std::optional<Expr> variance(Arguments arguments) const override {
    return arguments[0] / arguments[1] * (1 + 1 / arguments[1]);
  }

  /// The information about the shape is an infinite series.
  [[nodiscard]] std::optional<FisherMatrix> fisher_information(Arguments arguments) const override {
    const Expr &shape = arguments[0], &rate = arguments[1];
    const Expr mixed = -1 / (rate * (1 + rate));
    return FisherMatrix{{shape_information(shape / rate, shape) + 1 / (shape * (1 + rate)), mixed},
                        {mixed, -mixed * shape / rate}};
  }

  [[nodiscard]] std::optional<Expr> moment(const Law& law, int power) const override {
    const Expr &shape = law.arguments[0], &rate = law.arguments[1];
    return count_moment(power, [&](int i) { return (shape + i) / rate; });
  }

  [[nodiscard]] std::optional<Law> sum(const Law& draw, const Expr& feature, double count) const override {
    if (!feature.same(draw.variable)) return {};
    return make_law(*this, {count * draw.arguments[0], draw.arguments[1]}, draw.variable);
  }
};

}  // namespace

const LawFamily& neg_binomial() {
  static const NegBinomial kFamily;
  return kFamily;
}

}  // namespace pirp::model::families

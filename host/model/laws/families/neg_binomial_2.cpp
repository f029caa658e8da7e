// neg_binomial(phi, phi / mu), which has the mean mu and the variance mu + mu^2 / phi.
#include "host/model/laws/formulas.hpp"
#include "host/model/laws/special_functions.hpp"

namespace pirp::model::families {
namespace {

class NegBinomial2 final : public LawFamily {
 public:
  NegBinomial2()
      : LawFamily({.name = "neg_binomial_2",
                   .signature = "mu, phi",
                   .examples = {"6, 2.5", "0.2, 0.3", "30, 1e12"},
                   .limit = Limit::kNormal}) {}

  void define(Law& law, const ArgumentChecks& need) const override {
    const Expr &y = law.variable, mean = need.not_negative(0, "mean"), phi = need.positive(1, "precision");
    define_as(law, neg_binomial(), {phi, phi / mean});
    // This holds at a mean of 0 too, and keeps its digits on the way to Poisson's law.
    law.log_density =
        log_rising(phi, y) - lgamma(y + 1) + times(y, log(mean / (mean + phi))) - phi * log1p(mean / phi);
  }

  [[nodiscard]] std::optional<Tails> costly_tails(const Law& law) const override {
    const Expr mean = max(law.arguments[0], 0), &phi = law.arguments[1];
    return negative_binomial_tails(law, phi, phi, mean);
  }

  /// The information about phi is an infinite series.
  [[nodiscard]] std::optional<FisherMatrix> fisher_information(Arguments arguments) const override {
    const Expr &mean = arguments[0], &phi = arguments[1];
    return diagonal_matrix({1 / (mean * (1 + mean / phi)), shape_information(mean, phi)});
  }

  [[nodiscard]] std::optional<Expr> variance(Arguments arguments) const override {
    return arguments[0] * (1 + arguments[0] / arguments[1]);
  }

  [[nodiscard]] std::optional<Expr> moment(const Law& law, int power) const override {
    return count_moment(power, [&](int i) { return law.arguments[0] * (1 + i / law.arguments[1]); });
  }

  [[nodiscard]] std::optional<Law> sum(const Law& draw, const Expr& feature, double count) const override {
    if (!feature.same(draw.variable)) return {};
    return make_law(*this, {count * draw.arguments[0], count * draw.arguments[1]}, draw.variable);
  }
};

}  // namespace

const LawFamily& neg_binomial_2() {
  static const NegBinomial2 kFamily;
  return kFamily;
}

}  // namespace pirp::model::families

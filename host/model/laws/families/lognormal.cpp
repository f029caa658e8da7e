// exp(X), where X is normal(mu, sigma).
#include "host/model/laws/formulas.hpp"

namespace pirp::model::families {
namespace {

class Lognormal final : public LawFamily {
 public:
  Lognormal()
      : LawFamily({.name = "lognormal",
                   .signature = "mu, sigma",
                   .examples = {"0.3, 0.6", "-20, 0.05"},
                   .limit = Limit::kNormal}) {}

  void define(Law& law, const ArgumentChecks& need) const override {
    const Expr &y = law.variable, mean = need.finite(0, "location"), scale = need.positive(1, "scale");
    const Law of_log = make_law(normal(), {mean, scale}, log(y));
    law.support.low = 0;
    law.log_density = of_log.log_density - log(y);
    law.reach = {exp(of_log.reach.low), exp(of_log.reach.high)};
    const Tails tails = of_log.tails.value_or(Tails{});
    law.tails = {select(0 < y, tails.below, 0), select(0 < y, tails.above, 1)};
    law.bumps = {{exp(mean), exp(mean) * scale}};
    law.singular = true;
  }

  [[nodiscard]] std::optional<FisherMatrix> fisher_information(Arguments arguments) const override {
    return normal().fisher_information(arguments);
  }

  [[nodiscard]] std::optional<Expr> moment(const Law& law, int power) const override {
    return exp(power * law.arguments[0] + square(power * law.arguments[1]) / 2);
  }

  [[nodiscard]] Draw sampler(std::span<const double> arguments) const override {
    return [of_log = normal().sampler(arguments)](Random& random) { return std::exp(of_log(random)); };
  }

  [[nodiscard]] std::optional<ChangeOfVariable> simplified(const Law& law) const override {
    return ChangeOfVariable{make_law(normal(), law.arguments, law.variable), exp(law.variable)};
  }
};

}  // namespace

const LawFamily& lognormal() {
  static const Lognormal kFamily;
  return kFamily;
}

}  // namespace pirp::model::families

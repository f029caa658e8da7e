// P(Y > y) = (1 + xi (y - mu) / sigma)^(-1 / xi), for y >= mu. At xi = 0 it is exponential.
#include "host/model/laws/extreme_values.hpp"
#include "host/model/laws/formulas.hpp"

namespace pirp::model::families {
namespace {

class GeneralizedPareto final : public LawFamily {
 public:
  GeneralizedPareto()
      : LawFamily({.name = "generalized_pareto",
                   .signature = "mu, sigma, xi",
                   .examples = {"1, 2, 0.1", "0, 0.5, 0", "-3, 1, -0.2", "0, 1, 1.5"}}) {}

  void define(Law& law, const ArgumentChecks& need) const override {
    const ExtremeValueMap map(need);
    const Expr &y = law.variable, &least = law.arguments[0], w = map.reduced(y);
    law.support = {least, map.ends().high};
    law.log_density = map.log_density(w, -w);
    law.reach = {map.value_at(exp(-tail_depth())), map.highest()};
    // Just above the least value, rounding may leave w negative.
    const Expr hazard = select(least < y, max(w, 0), 0);
    law.tails = {-expm1(-hazard), exp(-hazard)};
    law.bumps = {map.bump_at(1 / (1 + abs(law.arguments[2])))};
    law.singular = !(law.arguments[2].value() >= 0);
  }

  /// The location moves the support.
  [[nodiscard]] std::optional<FisherMatrix> fisher_information(Arguments arguments) const override {
    const Expr &scale = arguments[1], &shape = arguments[2];
    const Expr unit = where_regular(shape, 1 / (1 + 2 * shape)), mixed = unit / (scale * (1 + shape));
    return FisherMatrix{
        {NAN, NAN, NAN}, {NAN, unit / square(scale), mixed}, {NAN, mixed, 2 * unit / (1 + shape)}};
  }

  [[nodiscard]] std::optional<Expr> moment(const Law& law, int power) const override {
    const Expr& shape = law.arguments[2];
    const auto standard = [&](int k) {
      return product_of_first(k, [&](int i) { return (i + 1) / (1 - (i + 1) * shape); });
    };
    return select(power * shape < 1, affine_moment(law.arguments[0], law.arguments[1], power, standard), NAN);
  }

  [[nodiscard]] std::optional<Expr> quantile(Arguments arguments, const Expr& level) const override {
    return extreme_value_at(arguments, -log1p(-level));
  }
};

}  // namespace

const LawFamily& generalized_pareto() {
  static const GeneralizedPareto kFamily;
  return kFamily;
}

}  // namespace pirp::model::families

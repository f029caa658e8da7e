// p(y) = rate^shape y^(shape - 1) exp(-rate y) / Gamma(shape), for y > 0.
#include "host/model/laws/formulas.hpp"
#include "host/model/laws/special_functions.hpp"

namespace pirp::model::families {
namespace {

class Gamma final : public LawFamily {
 public:
  Gamma()
      : LawFamily({.name = "gamma",
                   .signature = "shape, rate",
                   .examples = {"0.4, 2", "300, 2", "1, 5"},
                   .limit = Limit::kNormal}) {}

  void define(Law& law, const ArgumentChecks& need) const override {
    const Expr &y = law.variable, shape = need.positive(0, "shape"), rate = need.positive(1, "rate");
    law.support.low = 0;
    law.log_density = times(shape - 1, log(y)) - rate * y + shape * log(rate) - lgamma(shape);
    law.reach = reach(shape, rate);
    const Expr bulk = max(shape, 1);
    law.bumps = {{bulk / rate, sqrt(bulk) / rate}};
    law.singular = !floor(shape).same(shape);
    if (shape.is(1)) law.tails = {-expm1(-rate * max(y, 0)), exp(-rate * max(y, 0))};
  }

  [[nodiscard]] std::optional<Tails> costly_tails(const Law& law) const override {
    return incomplete_gamma(law.arguments[0], law.arguments[1] * law.variable);
  }

  [[nodiscard]] std::optional<FisherMatrix> fisher_information(Arguments arguments) const override {
    const Expr &shape = arguments[0], &rate = arguments[1];
    return FisherMatrix{{trigamma(shape), -1 / rate}, {-1 / rate, shape / square(rate)}};
  }

  [[nodiscard]] std::optional<Expr> moment(const Law& law, int power) const override {
    return product_of_first(power, [&](int i) { return (law.arguments[0] + i) / law.arguments[1]; });
  }

  [[nodiscard]] Draw sampler(std::span<const double> arguments) const override {
    return [shape = arguments[0], rate = arguments[1]](Random& random) {
      return draw_gamma(shape, random) / rate;
    };
  }

  [[nodiscard]] std::optional<Law> sum(const Law& draw, const Expr& feature, double count) const override {
    if (!feature.same(draw.variable)) return {};
    return make_law(*this, {count * draw.arguments[0], draw.arguments[1]}, draw.variable);
  }

 private:
  /// By the sub-gamma bounds (Boucheron, Lugosi and Massart, Concentration Inequalities, 2.4), and near 0 by
  /// P(Y < y) <= (rate y)^shape / Gamma(shape + 1). The lower end is an exponential, so that its logarithm
  /// survives where it would underflow.
  static SymbolicInterval reach(const Expr& shape, const Expr& rate) {
    const Expr spread = sqrt(2 * tail_depth() * shape);
    const Expr log_low = max(log(max(shape - spread, 0)), (lgamma(shape + 1) - tail_depth()) / shape);
    return {exp(log_low - log(rate)), (shape + spread + tail_depth()) / rate};
  }
};

}  // namespace

const LawFamily& gamma() {
  static const Gamma kFamily;
  return kFamily;
}

}  // namespace pirp::model::families

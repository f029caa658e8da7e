// P(Y > y) = exp(-(y / sigma)^alpha), for y > 0.
#include <numbers>

#include "host/model/laws/formulas.hpp"

namespace pirp::model::families {
namespace {

class Weibull final : public LawFamily {
 public:
  Weibull()
      : LawFamily(
            {.name = "weibull", .signature = "alpha, sigma", .examples = {"2, 3", "0.6, 0.01", "45, 1"}}) {}

  void define(Law& law, const ArgumentChecks& need) const override {
    const Expr &y = law.variable, shape = need.positive(0, "shape"), scale = need.positive(1, "scale");
    law.support.low = 0;
    law.log_density =
        log(shape) - shape * log(scale) + times(shape - 1, log(y)) - cumulative_hazard(y, shape, scale);
    law.reach = {exp(log(scale) - tail_depth() / shape), scale * pow(tail_depth(), 1 / shape)};
    const Expr hazard = cumulative_hazard(max(y, 0), shape, scale);
    law.tails = {-expm1(-hazard), exp(-hazard)};
    law.bumps = {{scale, scale / max(shape, 1)}};
    law.singular = !floor(shape).same(shape);
  }

  [[nodiscard]] std::optional<FisherMatrix> fisher_information(Arguments arguments) const override {
    using std::numbers::egamma, std::numbers::pi;
    const Expr &shape = arguments[0], &scale = arguments[1];
    const Expr of_shape = ((1 - egamma) * (1 - egamma) + pi * pi / 6) / square(shape);
    const Expr mixed = (egamma - 1) / scale;
    return FisherMatrix{{of_shape, mixed}, {mixed, square(shape / scale)}};
  }

  [[nodiscard]] std::optional<Expr> moment(const Law& law, int power) const override {
    return pow(law.arguments[1], power) * exp(lgamma(1 + power / law.arguments[0]));
  }

  [[nodiscard]] std::optional<Expr> quantile(Arguments arguments, const Expr& level) const override {
    return arguments[1] * exp(log(-log1p(-level)) / arguments[0]);
  }

  /// Y^alpha is exponential.
  [[nodiscard]] std::optional<Law> sum(const Law& draw, const Expr& feature, double count) const override {
    const Expr &shape = draw.arguments[0], &scale = draw.arguments[1];
    if (!feature.same(pow(draw.variable, shape))) return {};
    return make_law(gamma(), {count, pow(scale, -shape)}, draw.variable);
  }

 private:
  /// (y / scale)^shape. A known shape makes it an exponential family, which shows once the powers are apart.
  /// A large one could overflow them.
  static Expr cumulative_hazard(const Expr& y, const Expr& shape, const Expr& scale) {
    if (shape.value() <= kHighestExpandedPower) return pow(y, shape) * pow(scale, -shape);
    return exp(shape * (log(y) - log(scale)));
  }
};

}  // namespace

const LawFamily& weibull() {
  static const Weibull kFamily;
  return kFamily;
}

}  // namespace pirp::model::families

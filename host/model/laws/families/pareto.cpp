// P(Y > y) = (y_min / y)^alpha, for y >= y_min.
#include "host/model/laws/formulas.hpp"

namespace pirp::model::families {
namespace {

class Pareto final : public LawFamily {
 public:
  Pareto() : LawFamily({.name = "pareto", .signature = "y_min, alpha", .examples = {"2, 7", "0.01, 0.8"}}) {}

  void define(Law& law, const ArgumentChecks& need) const override {
    const Expr &y = law.variable, least = need.positive(0, "minimum"), shape = need.positive(1, "shape");
    law.support.low = least;
    law.log_density = log(shape) + shape * log(least) - (shape + 1) * log(y);
    law.reach = {least, least * exp(tail_depth() / shape)};
    const Expr hazard = shape * log1p(max(y - least, 0) / least);
    law.tails = {-expm1(-hazard), exp(-hazard)};
    const Expr scale = least / (shape + 1);
    law.bumps = {{least + scale, scale}};
  }

  /// The minimum moves the support.
  [[nodiscard]] std::optional<FisherMatrix> fisher_information(Arguments arguments) const override {
    return FisherMatrix{{NAN, NAN}, {NAN, 1 / square(arguments[1])}};
  }

  [[nodiscard]] std::optional<Expr> moment(const Law& law, int power) const override {
    const Expr& shape = law.arguments[1];
    return select(power < shape, pow(law.arguments[0], power) * shape / (shape - power), NAN);
  }

  [[nodiscard]] std::optional<Expr> quantile(Arguments arguments, const Expr& level) const override {
    return arguments[0] * exp(-log1p(-level) / arguments[1]);
  }

  /// log(Y / y_min) is exponential.
  [[nodiscard]] std::optional<Law> sum(const Law& draw, const Expr& feature, double count) const override {
    if (!feature.same(log(draw.variable)) || !draw.arguments[0].is_constant()) return {};
    return make_law(gamma(), {count, draw.arguments[1]}, draw.variable)
        .shifted(count * log(draw.arguments[0]));
  }
};

}  // namespace

const LawFamily& pareto() {
  static const Pareto kFamily;
  return kFamily;
}

}  // namespace pirp::model::families

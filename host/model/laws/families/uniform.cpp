// p(y) = 1 / (high - low), on [low, high]. Its support moves, so it has no Fisher information.
#include "host/model/laws/formulas.hpp"

namespace pirp::model::families {
namespace {

class Uniform final : public LawFamily {
 public:
  Uniform()
      : LawFamily({.name = "uniform",
                   .signature = "low, high",
                   .examples = {"-1, 3"},
                   .limit = Limit::kNotNormal}) {}

  void define(Law& law, const ArgumentChecks& need) const override {
    const Expr &y = law.variable, low = need.finite(0, "lower end"),
               high = need.above(1, "upper end", low, "lower end");
    law.support = law.reach = {low, high};
    law.log_density = -log(high - low);
    law.tails = {clamp((y - low) / (high - low), 0, 1), clamp((high - y) / (high - low), 0, 1)};
    law.bumps = {{(low + high) / 2, (high - low) / 4}};
  }

  [[nodiscard]] std::optional<Expr> moment(const Law& law, int power) const override {
    const Expr &low = law.arguments[0], &high = law.arguments[1];
    return affine_moment(low, high - low, power, [](int k) { return 1.0 / (k + 1); });
  }

  [[nodiscard]] std::optional<Expr> quantile(Arguments arguments, const Expr& level) const override {
    return arguments[0] + (arguments[1] - arguments[0]) * level;
  }
};

}  // namespace

const LawFamily& uniform() {
  static const Uniform kFamily;
  return kFamily;
}

}  // namespace pirp::model::families

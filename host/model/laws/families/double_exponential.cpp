// Laplace's law: p(y) = exp(-|y - mu| / sigma) / (2 sigma).
#include "host/model/laws/formulas.hpp"

namespace pirp::model::families {
namespace {

class DoubleExponential final : public LawFamily {
 public:
  DoubleExponential()
      : LawFamily({.name = "double_exponential", .signature = "mu, sigma", .examples = {"1, 2"}}) {}

  void define(Law& law, const ArgumentChecks& need) const override {
    const Expr &y = law.variable, centre = need.finite(0, "location"), scale = need.positive(1, "scale");
    const Expr distance = abs(y - centre) * (1 / scale);
    law.log_density = -log(2 * scale) - distance;
    law.reach = around(centre, tail_depth() * scale);
    law.tails = Tails::from_outer(y < centre, exp(-distance) / 2);
    law.bumps = {{centre, scale}};
    law.breaks = {centre};
  }

  [[nodiscard]] std::optional<FisherMatrix> fisher_information(Arguments arguments) const override {
    const Expr entry = 1 / square(arguments[1]);
    return diagonal_matrix({entry, entry});
  }

  [[nodiscard]] std::optional<Expr> moment(const Law& law, int power) const override {
    const auto ratio = [](int i) { return (2 * i + 1) * (2 * i + 2); };
    return symmetric_moment(law.arguments[0], law.arguments[1], power, ratio);
  }

  [[nodiscard]] std::optional<Expr> quantile(Arguments arguments, const Expr& level) const override {
    return arguments[0] + arguments[1] * select(level < 0.5, log(2 * level), -log(2 - 2 * level));
  }

  [[nodiscard]] std::optional<Law> sum(const Law& draw, const Expr& feature, double count) const override {
    if (!feature.same(abs(draw.variable - draw.arguments[0]))) return {};
    return make_law(gamma(), {count, 1 / draw.arguments[1]}, draw.variable);
  }

  [[nodiscard]] bool is_symmetric_location_scale(Arguments) const override { return true; }
};

}  // namespace

const LawFamily& double_exponential() {
  static const DoubleExponential kFamily;
  return kFamily;
}

}  // namespace pirp::model::families

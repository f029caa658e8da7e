// P(Y <= y) = 1 / (1 + exp(-(y - mu) / sigma)).
#include <numbers>

#include "host/model/laws/formulas.hpp"

namespace pirp::model::families {
namespace {

class Logistic final : public LawFamily {
 public:
  Logistic() : LawFamily({.name = "logistic", .signature = "mu, sigma", .examples = {"1, 2", "-40, 0.01"}}) {}

  void define(Law& law, const ArgumentChecks& need) const override {
    const Expr centre = need.finite(0, "location"), scale = need.positive(1, "scale");
    const Expr z = (law.variable - centre) * (1 / scale);
    // An absolute value would pass for a kink.
    law.log_density = -log(scale) - 2 * log(exp(z / 2) + exp(-z / 2));
    law.reach = around(centre, tail_depth() * scale);
    law.tails = {inv_logit(z), inv_logit(-z)};
    law.bumps = {{centre, scale}};
  }

  [[nodiscard]] std::optional<FisherMatrix> fisher_information(Arguments arguments) const override {
    using std::numbers::pi;
    const Expr precision = 1 / square(arguments[1]);
    return diagonal_matrix({precision / 3, (pi * pi + 3) / 9 * precision});
  }

  /// E Z^k = 2 k! eta(k) for an even k, where eta is Dirichlet's function.
  [[nodiscard]] std::optional<Expr> moment(const Law& law, int power) const override {
    const auto eta = [](double k) { return k == 0 ? 0.5 : (1 - std::exp2(1 - k)) * std::riemann_zeta(k); };
    const auto ratio = [&](int i) { return (2 * i + 1) * (2 * i + 2) * eta(2 * i + 2) / eta(2 * i); };
    return symmetric_moment(law.arguments[0], law.arguments[1], power, ratio);
  }

  [[nodiscard]] std::optional<Expr> quantile(Arguments arguments, const Expr& level) const override {
    return arguments[0] + arguments[1] * log(level / (1 - level));
  }

  [[nodiscard]] bool is_symmetric_location_scale(Arguments) const override { return true; }
};

}  // namespace

const LawFamily& logistic() {
  static const Logistic kFamily;
  return kFamily;
}

}  // namespace pirp::model::families

// p(y) = exp(-(y - mu)^2 / (2 sigma^2)) / (sigma sqrt(2 pi)).
#include <numbers>

#include "host/model/laws/formulas.hpp"

namespace pirp::model::families {
namespace {

class Normal final : public LawFamily {
 public:
  Normal()
      : LawFamily({.name = "normal",
                   .signature = "mu, sigma",
                   .examples = {"1, 2", "0, 0.003"},
                   .limit = Limit::kNormal}) {}

  void define(Law& law, const ArgumentChecks& need) const override {
    const Expr mean = need.finite(0, "mean"), scale = need.positive(1, "scale");
    const Expr z = (law.variable - mean) * (std::sqrt(0.5) / scale);
    law.log_density = -log(scale * std::sqrt(2 * std::numbers::pi)) - square(z);
    law.reach = around(mean, sqrt(2 * tail_depth()) * scale);
    law.tails = {erfc(-z) / 2, erfc(z) / 2};
    law.bumps = {{mean, scale}};
  }

  [[nodiscard]] std::optional<FisherMatrix> fisher_information(Arguments arguments) const override {
    const Expr precision = 1 / square(arguments[1]);
    return diagonal_matrix({precision, 2 * precision});
  }

  [[nodiscard]] std::optional<Expr> moment(const Law& law, int power) const override {
    return symmetric_moment(law.arguments[0], law.arguments[1], power, [](int i) { return 2 * i + 1; });
  }

  [[nodiscard]] Draw sampler(std::span<const double> arguments) const override {
    return [mean = arguments[0], scale = arguments[1]](Random& random) {
      return std::normal_distribution<>(mean, scale)(random);
    };
  }

  [[nodiscard]] std::optional<Law> sum(const Law& draw, const Expr& feature, double count) const override {
    const Expr &x = draw.variable, &mean = draw.arguments[0], &scale = draw.arguments[1];
    if (feature.same(x)) return make_law(*this, {count * mean, std::sqrt(count) * scale}, x);
    if (feature.same(square(x)) && mean.is(0)) return make_law(gamma(), {count / 2, 0.5 / square(scale)}, x);
    return {};
  }

  /// About a known mean, sums of squares are gamma.
  [[nodiscard]] std::optional<ChangeOfVariable> simplified(const Law& law) const override {
    const Expr &x = law.variable, &mean = law.arguments[0];
    if (!mean.is_constant()) return {};
    return ChangeOfVariable{make_law(*this, {0, law.arguments[1]}, x), x + mean};
  }

  [[nodiscard]] bool is_symmetric_location_scale(Arguments) const override { return true; }
};

}  // namespace

const LawFamily& normal() {
  static const Normal kFamily;
  return kFamily;
}

}  // namespace pirp::model::families

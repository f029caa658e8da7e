// weibull(2, sigma sqrt(2)): the length of a normal vector in the plane.
#include <numbers>

#include "host/model/laws/formulas.hpp"

namespace pirp::model::families {
namespace {

class Rayleigh final : public LawFamily {
 public:
  Rayleigh() : LawFamily({.name = "rayleigh", .signature = "sigma", .examples = {"1.5", "1e-3"}}) {}

  void define(Law& law, const ArgumentChecks& need) const override {
    define_as(law, weibull(), {2, std::numbers::sqrt2 * need.positive(0, "scale")});
  }

  [[nodiscard]] std::optional<FisherMatrix> fisher_information(Arguments arguments) const override {
    return diagonal_matrix({4 / square(arguments[0])});
  }

  [[nodiscard]] std::optional<Expr> moment(const Law& law, int power) const override {
    return pow(std::numbers::sqrt2 * law.arguments[0], power) * std::tgamma(1 + power / 2.0);
  }

  [[nodiscard]] std::optional<Expr> quantile(Arguments arguments, const Expr& level) const override {
    return arguments[0] * sqrt(-2 * log1p(-level));
  }

  [[nodiscard]] std::optional<Law> sum(const Law& draw, const Expr& feature, double count) const override {
    if (!feature.same(square(draw.variable))) return {};
    return make_law(gamma(), {count, 0.5 / square(draw.arguments[0])}, draw.variable);
  }
};

}  // namespace

const LawFamily& rayleigh() {
  static const Rayleigh kFamily;
  return kFamily;
}

}  // namespace pirp::model::families

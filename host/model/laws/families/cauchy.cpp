// student_t(1, mu, sigma).
#include <numbers>

#include "host/model/laws/formulas.hpp"

namespace pirp::model::families {
namespace {

class Cauchy final : public LawFamily {
 public:
  Cauchy() : LawFamily({.name = "cauchy", .signature = "mu, sigma", .examples = {"1, 2"}}) {}

  void define(Law& law, const ArgumentChecks& need) const override {
    define_as(law, student_t(), {1, need.finite(0, "location"), need.positive(1, "scale")});
  }

  [[nodiscard]] std::optional<FisherMatrix> fisher_information(Arguments arguments) const override {
    const Expr entry = 0.5 / square(arguments[1]);
    return diagonal_matrix({entry, entry});
  }

  [[nodiscard]] std::optional<Expr> moment(const Law&, int) const override { return NAN; }

  [[nodiscard]] std::optional<Expr> quantile(Arguments arguments, const Expr& level) const override {
    const Expr angle = std::numbers::pi * level;
    return arguments[0] - arguments[1] * cos(angle) / sin(angle);
  }

  [[nodiscard]] std::optional<Law> sum(const Law& draw, const Expr& feature, double count) const override {
    if (!feature.same(draw.variable)) return {};
    return make_law(*this, {count * draw.arguments[0], count * draw.arguments[1]}, draw.variable);
  }

  [[nodiscard]] bool is_symmetric_location_scale(Arguments) const override { return true; }
};

}  // namespace

const LawFamily& cauchy() {
  static const Cauchy kFamily;
  return kFamily;
}

}  // namespace pirp::model::families

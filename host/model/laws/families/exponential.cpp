// gamma(1, rate).
#include "host/model/laws/formulas.hpp"

namespace pirp::model::families {
namespace {

class Exponential final : public LawFamily {
 public:
  Exponential()
      : LawFamily({.name = "exponential",
                   .signature = "rate",
                   .examples = {"3", "1e-4"},
                   .limit = Limit::kNormal}) {}

  void define(Law& law, const ArgumentChecks& need) const override {
    define_as(law, gamma(), {1, need.positive(0, "rate")});
  }

  [[nodiscard]] std::optional<FisherMatrix> fisher_information(Arguments arguments) const override {
    return diagonal_matrix({1 / square(arguments[0])});
  }

  [[nodiscard]] std::optional<Expr> moment(const Law& law, int power) const override {
    return product_of_first(power, [&](int i) { return (1 + i) / law.arguments[0]; });
  }

  [[nodiscard]] std::optional<Expr> quantile(Arguments arguments, const Expr& level) const override {
    return -log1p(-level) / arguments[0];
  }

  [[nodiscard]] std::optional<Law> sum(const Law& draw, const Expr& feature, double count) const override {
    if (!feature.same(draw.variable)) return {};
    return make_law(gamma(), {count, draw.arguments[0]}, draw.variable);
  }
};

}  // namespace

const LawFamily& exponential() {
  static const Exponential kFamily;
  return kFamily;
}

}  // namespace pirp::model::families

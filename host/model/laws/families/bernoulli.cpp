// P(1) = p, and P(0) = 1 - p.
#include "host/model/laws/formulas.hpp"

namespace pirp::model::families {
namespace {

class Bernoulli final : public LawFamily {
 public:
  Bernoulli()
      : LawFamily(
            {.name = "bernoulli", .signature = "p", .examples = {"0.3", "0.999"}, .limit = Limit::kNormal}) {}

  void define(Law& law, const ArgumentChecks& need) const override {
    define_binomial(law, 1, need.probability(0));
  }

  [[nodiscard]] std::optional<FisherMatrix> fisher_information(Arguments arguments) const override {
    const Expr& p = arguments[0];
    return diagonal_matrix({1 / (p * (1 - p))});
  }

  [[nodiscard]] std::optional<Expr> variance(Arguments arguments) const override {
    return binomial().variance(std::array<Expr, 2>{1, arguments[0]});
  }

  [[nodiscard]] std::optional<Expr> moment(const Law& law, int) const override { return law.arguments[0]; }

  [[nodiscard]] std::optional<Expr> quantile(Arguments arguments, const Expr& level) const override {
    return 1 - arguments[0] < level;
  }

  [[nodiscard]] std::optional<Law> sum(const Law& draw, const Expr& feature, double count) const override {
    if (!feature.same(draw.variable)) return {};
    return make_law(binomial(), {count, draw.arguments[0]}, draw.variable);
  }
};

}  // namespace

const LawFamily& bernoulli() {
  static const Bernoulli kFamily;
  return kFamily;
}

}  // namespace pirp::model::families

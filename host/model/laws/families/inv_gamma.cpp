// 1 / X, where X is gamma(alpha, beta).
#include "host/model/laws/formulas.hpp"
#include "host/model/laws/special_functions.hpp"

namespace pirp::model::families {
namespace {

class InvGamma final : public LawFamily {
 public:
  InvGamma()
      : LawFamily({.name = "inv_gamma",
                   .signature = "alpha, beta",
                   .examples = {"7, 2", "0.6, 30", "300, 0.1"},
                   .limit = Limit::kNormal}) {}

  void define(Law& law, const ArgumentChecks& need) const override {
    const Expr &y = law.variable, shape = need.positive(0, "shape"), scale = need.positive(1, "scale");
    law.support.low = 0;
    law.log_density = shape * log(scale) - lgamma(shape) - (shape + 1) * log(y) - scale * (1 / y);
    const SymbolicInterval of_inverse = make_law(gamma(), {shape, scale}, y).reach;
    law.reach = {1 / of_inverse.high, exp(-log(of_inverse.low))};
    const Expr mode = scale / (shape + 1);
    law.bumps = {{mode, mode / sqrt(shape + 1)}};
    law.singular = true;
  }

  [[nodiscard]] std::optional<Tails> costly_tails(const Law& law) const override {
    const Tails of_inverse = incomplete_gamma(law.arguments[0], law.arguments[1] / max(law.variable, 0));
    return Tails{of_inverse.above, of_inverse.below};
  }

  [[nodiscard]] std::optional<FisherMatrix> fisher_information(Arguments arguments) const override {
    return gamma().fisher_information(arguments);
  }

  [[nodiscard]] std::optional<Expr> moment(const Law& law, int power) const override {
    const Expr &shape = law.arguments[0], &scale = law.arguments[1];
    return select(power < shape,
                  product_of_first(
                      power, [&](int i) { return scale / (shape - 1 - i); }),
                  NAN);
  }

  [[nodiscard]] Draw sampler(std::span<const double> arguments) const override {
    return [inverse = gamma().sampler(arguments)](Random& random) { return 1 / inverse(random); };
  }

  [[nodiscard]] std::optional<Law> sum(const Law& draw, const Expr& feature, double count) const override {
    if (!feature.same(1 / draw.variable)) return {};
    return make_law(gamma(), {count * draw.arguments[0], draw.arguments[1]}, draw.variable);
  }
};

}  // namespace

const LawFamily& inv_gamma() {
  static const InvGamma kFamily;
  return kFamily;
}

}  // namespace pirp::model::families

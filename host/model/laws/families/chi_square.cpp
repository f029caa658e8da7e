// gamma(nu / 2, 1 / 2).
#include "host/model/laws/formulas.hpp"
#include "host/model/laws/special_functions.hpp"

namespace pirp::model::families {
namespace {

class ChiSquare final : public LawFamily {
 public:
  ChiSquare()
      : LawFamily(
            {.name = "chi_square", .signature = "nu", .examples = {"5", "1"}, .limit = Limit::kNormal}) {}

  void define(Law& law, const ArgumentChecks& need) const override {
    define_as(law, gamma(), {need.positive(0, "degrees of freedom") / 2, 0.5});
  }

  [[nodiscard]] std::optional<Tails> costly_tails(const Law& law) const override {
    return incomplete_gamma(law.arguments[0] / 2, law.variable / 2);
  }

  [[nodiscard]] std::optional<FisherMatrix> fisher_information(Arguments arguments) const override {
    return diagonal_matrix({trigamma(arguments[0] / 2) / 4});
  }

  [[nodiscard]] std::optional<Expr> moment(const Law& law, int power) const override {
    return product_of_first(power, [&](int i) { return law.arguments[0] + 2 * i; });
  }

  [[nodiscard]] Draw sampler(std::span<const double> arguments) const override {
    return gamma().sampler(std::array{arguments[0] / 2, 0.5});
  }

  [[nodiscard]] std::optional<Law> sum(const Law& draw, const Expr& feature, double count) const override {
    if (!feature.same(draw.variable)) return {};
    return make_law(*this, {count * draw.arguments[0]}, draw.variable);
  }
};

}  // namespace

const LawFamily& chi_square() {
  static const ChiSquare kFamily;
  return kFamily;
}

}  // namespace pirp::model::families

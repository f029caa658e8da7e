// P(y) = C(n, y) p^y (1 - p)^(n - y), for y from 0 to n.
#include "host/expr/saturation.hpp"
#include "host/model/laws/formulas.hpp"

namespace pirp::model::families {
namespace {

class Binomial final : public LawFamily {
 public:
  Binomial()
      : LawFamily({.name = "binomial",
                   .signature = "n, p",
                   .examples = {"40, 0.3", "1, 0.5", "50000, 0.001"},
                   .limit = Limit::kNormal}) {}

  void define(Law& law, const ArgumentChecks& need) const override {
    const Expr n = need.trials(0);
    define_binomial(law, n, need.probability(1));
  }

  [[nodiscard]] std::optional<Tails> costly_tails(const Law& law) const override {
    return binomial_tails(law, clamp(law.arguments[1], 0, 1));
  }

  [[nodiscard]] std::optional<FisherMatrix> fisher_information(Arguments arguments) const override {
    const Expr &n = arguments[0], &p = arguments[1];
    return diagonal_matrix({NAN, n / (p * (1 - p))});
  }

  [[nodiscard]] std::optional<Expr> variance(Arguments arguments) const override {
    return arguments[0] * arguments[1] * complement(arguments[1]);
  }

  [[nodiscard]] std::optional<Expr> moment(const Law& law, int power) const override {
    const Expr &n = law.arguments[0], &p = law.arguments[1];
    return count_moment(power, [&](int i) { return (n - i) * p; });
  }

  [[nodiscard]] std::optional<Law> sum(const Law& draw, const Expr& feature, double count) const override {
    if (!feature.same(draw.variable)) return {};
    return make_law(*this, {count * draw.arguments[0], draw.arguments[1]}, draw.variable);
  }
};

}  // namespace

const LawFamily& binomial() {
  static const Binomial kFamily;
  return kFamily;
}

}  // namespace pirp::model::families

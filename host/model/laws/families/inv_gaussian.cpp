// p(y) = sqrt(lambda / (2 pi y^3)) exp(-lambda (y - mu)^2 / (2 mu^2 y)), for y > 0.
#include <numbers>

#include "host/model/laws/formulas.hpp"
#include "host/model/laws/special_functions.hpp"

namespace pirp::model::families {
namespace {

class InvGaussian final : public LawFamily {
 public:
  InvGaussian()
      : LawFamily({.name = "inv_gaussian",
                   .signature = "mu, lambda",
                   .examples = {"2, 3", "1, 0.05", "0.1, 400"},
                   .limit = Limit::kNormal}) {}

  void define(Law& law, const ArgumentChecks& need) const override {
    const Expr &y = law.variable, mean = need.positive(0, "mean"), shape = need.positive(1, "shape");
    law.support.low = 0;
    law.log_density = log(shape / (2 * std::numbers::pi)) / 2 + shape / mean - 1.5 * log(y) -
                      shape / (2 * square(mean)) * y - shape / 2 * (1 / y);
    // Twice the exponent is chi_square(1) (Shuster 1968).
    const Expr spread = root_ratio(tail_depth() * mean / shape);
    law.reach = {mean / spread, mean * spread};
    const Expr skew = 1.5 * mean / shape, mode = mean / (sqrt(1 + square(skew)) + skew);
    law.bumps = {{mode, mode * sqrt(mode / shape)}};
    law.singular = true;
  }

  [[nodiscard]] std::optional<Tails> costly_tails(const Law& law) const override {
    const Expr &y = law.variable, &mean = law.arguments[0], unit = sqrt(law.arguments[1] / (2 * y));
    const Expr z = unit * (y / mean - 1), reflected = exp(-square(z)) * scaled_erfc(unit * (y / mean + 1));
    return Tails{select(0 < y, (erfc(-z) + reflected) / 2, 0),
                 select(0 < y, max(erfc(z) - reflected, 0) / 2, 1)};
  }

  [[nodiscard]] std::optional<FisherMatrix> fisher_information(Arguments arguments) const override {
    const Expr &mean = arguments[0], &shape = arguments[1];
    return diagonal_matrix({shape / pow(mean, 3), 0.5 / square(shape)});
  }

  /// E Y^(k + 1) = (2 k - 1) mu^2 / lambda E Y^k + mu^2 E Y^(k - 1).
  [[nodiscard]] std::optional<Expr> moment(const Law& law, int power) const override {
    const Expr& mean = law.arguments[0];
    Expr before = 1, current = mean;
    for (int k = 1; k < power; ++k)
      before = std::exchange(current, square(mean) * ((2 * k - 1) / law.arguments[1] * current + before));
    return current;
  }

  /// One of the two roots at a chi-square draw (Michael, Schucany and Haas 1976).
  [[nodiscard]] Draw sampler(std::span<const double> arguments) const override {
    const Function ratio_at(root_ratio(Expr::variable(0)));
    return [ratio_at, mean = arguments[0], shape = arguments[1]](Random& random) {
      const double level = draw_gamma(0.5, random) * mean / shape, ratio = ratio_at({&level, 1});
      return draw_uniform(random) * (1 + ratio) < 1 ? mean * ratio : mean / ratio;
    };
  }

  [[nodiscard]] std::optional<Law> sum(const Law& draw, const Expr& feature, double count) const override {
    if (!feature.same(draw.variable)) return {};
    return make_law(*this, {count * draw.arguments[0], count * count * draw.arguments[1]}, draw.variable);
  }

 private:
  /// The greater r with (r - 1)^2 / (2 r) = level. The other is its inverse.
  static Expr root_ratio(const Expr& level) { return 1 + level + sqrt(level * (2 + level)); }
};

}  // namespace

const LawFamily& inv_gaussian() {
  static const InvGaussian kFamily;
  return kFamily;
}

}  // namespace pirp::model::families

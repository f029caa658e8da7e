// The length of a normal vector in the plane, whose mean has the length nu:
//
//     p(y) = y / sigma^2 exp(-(y^2 + nu^2) / (2 sigma^2)) I_0(y nu / sigma^2).
#include "host/model/laws/formulas.hpp"
#include "host/model/laws/special_functions.hpp"

namespace pirp::model::families {
namespace {

class Rice final : public LawFamily {
 public:
  Rice() : LawFamily({.name = "rice", .signature = "nu, sigma", .examples = {"2, 1", "0, 3", "50, 0.1"}}) {}

  void define(Law& law, const ArgumentChecks& need) const override {
    const Expr &y = law.variable, length = need.not_negative(0, "distance"),
               scale = need.positive(1, "scale");
    law.support.low = 0;
    const Expr precision = 1 / square(scale);
    law.log_density = log(y) + log(precision) - precision / 2 * square(y - length) +
                      log(scaled_bessel_i0(length * precision * y));
    // The noise is Rayleigh's, and no disc holds more mass than one around the mean.
    const SymbolicInterval likely = around(length, scale * sqrt(2 * tail_depth()));
    law.reach = {max(likely.low, scale * exp(-tail_depth() / 2)), likely.high};
    law.bumps = {{sqrt(square(length) + square(scale)), scale}};
  }

  /// Marcum's function, as the integral of the density away from its peak.
  [[nodiscard]] std::optional<Tails> costly_tails(const Law& law) const override {
    const Expr y = max(law.variable, 0), &length = law.arguments[0], is_left = y < law.bumps[0].centre;
    const Expr radius = sqrt(square(y - length) + 2 * kTailFall * square(law.arguments[1]));
    const auto density = [&](const Expr& x) { return exp(substitute(law.log_density, {{law.variable, x}})); };
    const Expr outer = integral_of_tail(density, select(is_left, max(length - radius, 0), y),
                                        select(is_left, y, length + radius));
    return Tails::from_outer(is_left, select(0 < outer, outer, 0));
  }

  /// An even moment is a Laguerre polynomial.
  [[nodiscard]] std::optional<Expr> moment(const Law& law, int power) const override {
    if (power % 2 != 0) return {};
    const int half = power / 2;
    const auto of_noise = [&](int k) { return product_of_first(k, [&](int i) { return half - i; }); };
    return affine_moment(square(law.arguments[0]), 2 * square(law.arguments[1]), half, of_noise);
  }

  [[nodiscard]] Draw sampler(std::span<const double> arguments) const override {
    return [length = arguments[0], scale = arguments[1]](Random& random) {
      std::normal_distribution<> noise(0, scale);
      const double along = length + noise(random);
      return std::hypot(along, noise(random));
    };
  }
};

}  // namespace

const LawFamily& rice() {
  static const Rice kFamily;
  return kFamily;
}

}  // namespace pirp::model::families

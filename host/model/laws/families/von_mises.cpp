// p(y) = exp(kappa cos(y - mu)) / (2 pi I_0(kappa)), on [-pi, pi] wherever mu is.
#include <numbers>

#include "host/model/laws/formulas.hpp"
#include "host/model/laws/special_functions.hpp"

namespace pirp::model::families {
namespace {

class VonMises final : public LawFamily {
 public:
  VonMises()
      : LawFamily(
            {.name = "von_mises", .signature = "mu, kappa", .examples = {"1, 2", "-9.4, 300", "0.3, 0.05"}}) {
  }

  void define(Law& law, const ArgumentChecks& need) const override {
    // An angle within this of pi rounds to it.
    constexpr double kLeastInset = 4 * kEpsilon;
    const Expr &y = law.variable, mean = need.finite(0, "location"),
               kappa = need.not_negative(1, "concentration");
    law.support = {-pi, pi};
    // Written so, it shows as an exponential family.
    law.log_density = kappa * cos(mean) * cos(y) + kappa * sin(mean) * sin(y) - kappa -
                      log(2 * pi * scaled_bessel_i0(kappa));
    // The density is below 1 + sqrt(kappa), and 1 - cos(d) >= 2 (d / pi)^2.
    const Expr centre = wrapped(mean), radius = pi * sqrt((tail_depth() + 1) / (2 * kappa));
    const Expr inset = max(exp(-tail_depth()) / (1 + sqrt(kappa)), kLeastInset);
    const Expr wraps = pi - inset < abs(centre) + radius;
    law.reach = {select(wraps, inset - pi, centre - radius), select(wraps, pi - inset, centre + radius)};
    const Expr scale = 1 / sqrt(1 + kappa), last = pi - scale;
    law.bumps = {{clamp(centre, -last, last), scale}, {-last, scale}, {last, scale}};
  }

  /// From the masses between the antipode and y, and between it and the cut at pi.
  [[nodiscard]] std::optional<Tails> costly_tails(const Law& law) const override {
    const Expr y = clamp(law.variable, -pi, pi), centre = wrapped(law.arguments[0]),
               kappa = max(law.arguments[1], 0);
    const Tails turned = Tails::from_outer(y < centre, mass_to_antipode(abs(y - centre), kappa));
    const Expr past_cut = mass_to_antipode(pi - centre, kappa);
    return Tails{clamp(turned.below + past_cut, 0, 1), clamp(turned.above - past_cut, 0, 1)};
  }

  /// With A = I_1 / I_0, it is kappa A and the slope of A. As 1 - A / kappa - A^2, that would cancel.
  [[nodiscard]] std::optional<FisherMatrix> fisher_information(Arguments arguments) const override {
    const Expr &kappa = arguments[1], placeholder = Expr::variable(0);
    const Expr slope = substitute(derivative(bessel_ratio(placeholder), placeholder), {{placeholder, kappa}});
    return diagonal_matrix({kappa * bessel_ratio(kappa), slope});
  }

 private:
  static constexpr double pi = std::numbers::pi;

  static Expr wrapped(const Expr& angle) { return angle - 2 * pi * floor(angle / (2 * pi) + 0.5); }

  /// The mass of the angles from mu + distance to mu + pi. It is negative for a distance from pi to 2 pi.
  static Expr mass_to_antipode(const Expr& distance, const Expr& kappa) {
    const Expr is_short = distance <= pi, from = select(is_short, distance, 2 * pi - distance);
    const auto haversine = [](const Expr& angle) { return square(sin(angle / 2)); };
    const Expr at_end = haversine(from) + kTailFall / (2 * kappa);
    const Expr to = select(at_end < 1, 2 * atan(sqrt(at_end / (1 - at_end))), pi);
    const Expr integral =
        integral_of_tail([&](const Expr& t) { return exp(-2 * kappa * haversine(t)); }, from, to);
    return select(is_short, integral, -integral) / (2 * pi * scaled_bessel_i0(kappa));
  }
};

}  // namespace

const LawFamily& von_mises() {
  static const VonMises kFamily;
  return kFamily;
}

}  // namespace pirp::model::families

// p(y) is proportional to (1 + ((y - mu) / sigma)^2 / nu)^(-(nu + 1) / 2).
#include <numbers>

#include "host/model/laws/formulas.hpp"
#include "host/model/laws/special_functions.hpp"

namespace pirp::model::families {
namespace {

class StudentT final : public LawFamily {
 public:
  StudentT()
      : LawFamily(
            {.name = "student_t", .signature = "nu, mu, sigma", .examples = {"7, 1, 2", "1.5, -3, 0.1"}}) {}

  void define(Law& law, const ArgumentChecks& need) const override {
    using std::numbers::pi;
    // Beyond this many scales, the square in the density could overflow.
    constexpr double kFarthest = 1e140;
    const Expr nu = need.positive(0, "degrees of freedom"), centre = need.finite(1, "location"),
               scale = need.positive(2, "scale");
    const Expr z = (law.variable - centre) * (1 / (scale * sqrt(nu))), power = (nu + 1) / 2;
    law.log_density = lgamma(power) - lgamma(nu / 2) - log(scale * sqrt(pi * nu)) - power * log1p(square(z));
    law.reach = around(centre, scale * min(sqrt(nu * expm1(2 * tail_depth() / nu)), kFarthest));
    law.bumps = {{centre, scale * sqrt(nu / (nu + 1))}};
    if (nu.is(1)) law.tails = Tails::from_outer(z < 0, atan(1 / abs(z)) / pi);
  }

  [[nodiscard]] std::optional<Tails> costly_tails(const Law& law) const override {
    // At the centre, the slope of the incomplete beta function is infinite. This near, the density is level.
    constexpr double kLevelRadius = 1e-7;
    const Expr &nu = law.arguments[0], &centre = law.arguments[1],
               z = (law.variable - centre) / law.arguments[2];
    const Expr ratio = square(z) / nu,
               outer = incomplete_beta(nu / 2, 0.5, 1 / (1 + ratio), 1 / (1 + 1 / ratio)).below / 2;
    const Expr inner = exp(substitute(law.log_density, {{law.variable, centre}})) * (law.variable - centre);
    return Tails::from_outer(z < 0, select(is_within(z, kLevelRadius), 0.5 - abs(inner), outer));
  }

  /// From Lange, Little and Taylor (1989).
  [[nodiscard]] std::optional<FisherMatrix> fisher_information(Arguments arguments) const override {
    const Expr &nu = arguments[0], &scale = arguments[2];
    const Expr of_nu =
        (trigamma(nu / 2) - trigamma((nu + 1) / 2)) / 4 - (nu + 5) / (2 * nu * (nu + 1) * (nu + 3));
    const Expr unit = 1 / ((nu + 3) * square(scale));
    FisherMatrix matrix = diagonal_matrix({of_nu, (nu + 1) * unit, 2 * nu * unit});
    matrix[0][2] = matrix[2][0] = -2 / (scale * (nu + 1) * (nu + 3));
    return matrix;
  }

  [[nodiscard]] std::optional<Expr> moment(const Law& law, int power) const override {
    const Expr& nu = law.arguments[0];
    const auto ratio = [&](int i) { return (2 * i + 1) * nu / (nu - 2 * i - 2); };
    return select(power < nu, symmetric_moment(law.arguments[1], law.arguments[2], power, ratio), NAN);
  }

  [[nodiscard]] Draw sampler(std::span<const double> arguments) const override {
    return [nu = arguments[0], centre = arguments[1], scale = arguments[2]](Random& random) {
      return centre + scale * std::student_t_distribution<>(nu)(random);
    };
  }

  [[nodiscard]] bool is_symmetric_location_scale(Arguments arguments) const override {
    return arguments[0].is_constant();
  }
};

}  // namespace

const LawFamily& student_t() {
  static const StudentT kFamily;
  return kFamily;
}

}  // namespace pirp::model::families

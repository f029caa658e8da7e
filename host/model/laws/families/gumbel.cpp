// gev(mu, beta, 0): P(Y <= y) = exp(-exp(-(y - mu) / beta)).
#include <numbers>

#include "host/model/laws/formulas.hpp"
#include "host/model/laws/special_functions.hpp"

namespace pirp::model::families {
namespace {

class Gumbel final : public LawFamily {
 public:
  Gumbel() : LawFamily({.name = "gumbel", .signature = "mu, beta", .examples = {"1, 2", "-40, 0.01"}}) {}

  void define(Law& law, const ArgumentChecks& need) const override {
    define_as(law, gev(), {need.finite(0, "location"), need.positive(1, "scale"), 0});
  }

  [[nodiscard]] std::optional<FisherMatrix> fisher_information(Arguments arguments) const override {
    using std::numbers::egamma, std::numbers::pi;
    const Expr precision = 1 / square(arguments[1]), mixed = (egamma - 1) * precision;
    return FisherMatrix{{precision, mixed}, {mixed, ((1 - egamma) * (1 - egamma) + pi * pi / 6) * precision}};
  }

  /// E exp(-t Z) = Gamma(1 + t).
  [[nodiscard]] std::optional<Expr> moment(const Law& law, int power) const override {
    const std::vector<double> series = gamma_series(power + 1);
    return affine_moment(law.arguments[0], -law.arguments[1], power,
                         [&](int k) { return std::tgamma(k + 1) * series[k]; });
  }

  [[nodiscard]] std::optional<Expr> quantile(Arguments arguments, const Expr& level) const override {
    return arguments[0] - arguments[1] * log(-log(level));
  }
};

}  // namespace

const LawFamily& gumbel() {
  static const Gumbel kFamily;
  return kFamily;
}

}  // namespace pirp::model::families

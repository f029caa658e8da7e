// The generalised extreme value law: P(Y <= y) = exp(-(1 + xi (y - mu) / sigma)^(-1 / xi)). A positive xi
// gives a heavy upper tail.
#include <boost/math/tools/polynomial.hpp>
#include <numbers>

#include "host/expr/chain_rule.hpp"
#include "host/model/laws/extreme_values.hpp"
#include "host/model/laws/formulas.hpp"
#include "host/model/laws/special_functions.hpp"

namespace pirp::model::families {
namespace {

class Gev final : public LawFamily {
 public:
  Gev()
      : LawFamily({.name = "gev",
                   .signature = "mu, sigma, xi",
                   .examples = {"1, 2, 0.15", "0, 0.5, 0", "0, 1, 0.05", "-3, 1, -0.15", "0, 1, -1e-9"}}) {}

  void define(Law& law, const ArgumentChecks& need) const override {
    const ExtremeValueMap map(need);
    const Expr w = map.reduced(law.variable), rate = exp(-w);
    law.support = map.ends();
    law.log_density = map.log_density(w, -w - rate);
    law.reach = {map.value_at(-log(tail_depth())), map.highest()};
    law.tails = {exp(-rate), -expm1(-rate)};
    // The lower side is the steeper.
    law.bumps = {map.bump_at(0), map.bump_at(-1.5)};
    law.singular = !law.arguments[2].is(0);
  }

  [[nodiscard]] std::optional<FisherMatrix> fisher_information(Arguments arguments) const override {
    const Expr &scale = arguments[1], &shape = arguments[2];
    const Expr once = exp(lgamma(1 + shape));
    const auto closed = numerators<Expr>(shape, once, once * digamma(1 + shape), exp(lgamma(1 + 2 * shape)));
    static const std::array<Series, kEntries> kSeries = series_of_numerators();
    FisherMatrix matrix = diagonal_matrix({0, 0, 0});
    for (int i = 0, k = 0; i < 3; ++i) {
      for (int j = 0; j <= i; ++j, ++k) {
        const Expr series = power_series(std::span(kSeries[k].data()).subspan(i + j, kSeriesTerms), shape);
        const Expr entry = select(is_within(shape, kSeriesRadius), series, closed[k] / pow(shape, i + j));
        matrix[i][j] = matrix[j][i] =
            where_regular(shape, entry) / ((i < 2 ? scale : 1) * (j < 2 ? scale : 1));
      }
    }
    return matrix;
  }

  /// E exp(k xi w) = Gamma(1 - k xi). Near xi = 0, the sum of these cancels.
  [[nodiscard]] std::optional<Expr> moment(const Law& law, int power) const override {
    const Expr &shape = law.arguments[2], stretch = law.arguments[1] / shape;
    if (!(std::abs(shape.value()) >= kSeriesRadius)) return {};
    const auto of_power = [&](int k) { return exp(lgamma(1 - k * shape)); };
    return select(power * shape < 1, affine_moment(law.arguments[0] - stretch, stretch, power, of_power),
                  NAN);
  }

  [[nodiscard]] std::optional<Expr> quantile(Arguments arguments, const Expr& level) const override {
    return extreme_value_at(arguments, -log(-log(level)));
  }

 private:
  using Series = boost::math::tools::polynomial<double>;

  static constexpr int kEntries = 6;
  /// At this shape, the closed forms have lost four digits, and so many terms of the series give twelve.
  static constexpr double kSeriesRadius = 0.1;
  static constexpr int kSeriesTerms = 19;

  /// The lower triangle of the information at sigma = 1, by rows, with entry (i, j) times xi^(i + j)
  /// (Prescott and Walden 1980). `once` is Gamma(1 + xi), with its `slope`, and `twice` is Gamma(1 + 2 xi).
  template <class Number>
  static std::array<Number, kEntries> numerators(const Number& xi, const Number& once, const Number& slope,
                                                 const Number& twice) {
    using std::numbers::egamma, std::numbers::pi;
    const Number next = xi + 1.0, g = next * once, p = next * next * twice;
    const Number q = next * (xi * slope + g), r = xi * (1 - egamma) + 1.0;
    return {p, g - p, p - g * 2.0 + 1.0, p - q, g + q - p - r, xi * xi * (pi * pi / 6) + r * r - q * 2.0 + p};
  }

  static std::array<Series, kEntries> series_of_numerators() {
    constexpr int kHighestPower = 4;
    const Series once(gamma_series(kSeriesTerms + kHighestPower + 1));
    Series twice = once;
    for (std::size_t k = 0; k < twice.size(); ++k) twice[k] *= std::exp2(k);
    return numerators(Series{0.0, 1.0}, once, once.prime(), twice);
  }
};

}  // namespace

const LawFamily& gev() {
  static const Gev kFamily;
  return kFamily;
}

}  // namespace pirp::model::families

// Priors and their information, under models whose features a few nodes would miss.
#include <cmath>

#include "tests/support/inline_models.hpp"

namespace pirp {
namespace {

/// From -1 to 2, with two thirds of that within a thousandth of the range [0, 100].
const std::string kStep = "x / 100 + tanh(100 * (x - 37.2))";

double information(const Model& model, EvaluateOptions::Which which = EvaluateOptions::Which::kStated) {
  const Evaluation found = evaluate(model, {{}, which}).evaluations.at(0);
  EXPECT_EQ(found.stop, Stop::kConverged);
  return present(found.information);
}

double entropy(double p) { return -p * std::log(p) - (1 - p) * std::log1p(-p); }

std::string uniform(const std::string& name, const std::string& ends) {
  return name + " = { range = [" + ends + "], prior = 'uniform(" + ends + ")' }";
}

TEST(Features, ANarrowWindowKeepsItsMass) {
  const std::string window = "t = 'bernoulli(37.1 < x < 37.2)'";
  EXPECT_NEAR(information(model_of("I(x; t)", uniform("x", "0, 100"), window)), entropy(1e-3), 1e-6);
  EXPECT_NEAR(information(model_of("I(x, v; t)", uniform("x", "0, 100") + ", " + uniform("v", "0, 1"), window,
                                   "where = 'x / 100 + v <= 1'")),
              entropy(0.1 * (1 - 0.3715) / 50), 1e-6);
}

TEST(Features, AShortStretchOfTheDomainKeepsItsMass) {
  EXPECT_NEAR(information(model_of("I(x; t)", uniform("x", "0, 1"), "t = 'bernoulli(x > 0.5)'",
                                   "where = 'x <= 0.2 || 0.7 <= x <= 0.701'")),
              entropy(0.001 / 0.201), 1e-6);
}

TEST(Features, JeffreysPriorIsEvenInTheMeanHoweverSteepThatIs) {
  const Model steep =
      model_of("I(x; t)", "x = { range = [0, 100] }", "t = 'normal(" + kStep + ", 1 / sqrt(n))'", "n = 100");
  EXPECT_NEAR(information(steep, EvaluateOptions::Which::kLimit),
              information(model_of("I(x; t)", uniform("x", "0, 3"), "t = 'normal(x, 0.1)'")), 2e-6);
}

TEST(Features, AThresholdInWhatIsAveragedWeighsEachSideByItsMass) {
  // The limit is the geometric mean of 1 and 1 + 2x, with the weight q on the second.
  const double q = std::erfc(0.15 / std::numbers::sqrt2) / 2,
               total = (std::pow(3, 1 + q) - 1) / (2 * (1 + q));
  const std::string range = "x = { range = [0, 1] }", law = "t = 'normal(x + x^2 * (b > 0.15), 1 / sqrt(n))'";
  for (const Model& model :
       {model_of("I(x; t | b)", range + ", b = { range = [-inf, inf], prior = 'normal(0, 1)' }", law),
        model_of("I(x; t | b)", range, "b = 'normal(0, 1)', " + law)}) {
    const Limit found = limit(model, {{}, {{"x", {0, 1}}}}).limits.at(0);
    EXPECT_THAT(present(found.limit).density, near({1 / total, std::pow(3, q) / total}, 1e-6));
  }
}

}  // namespace
}  // namespace pirp

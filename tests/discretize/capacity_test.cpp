// Capacities that are known in closed form.
#include <gmock/gmock.h>

#include <numbers>

#include "tests/support/models.hpp"

namespace pirp::testing {
namespace {

TEST(Capacity, IsThePublishedOneWithinTheErrorThatIsReported) {
  const double gaussian = 1.218831188403, poisson = 0.915846372285;
  const std::tuple<std::string, std::string, double> kCases[] = {
      {"binomial(2, x)", "[0, 1]", std::log(17.0 / 8)},
      {"normal(x, 1)", "[-5, 5]", gaussian},
      {"lognormal(3 * x, 3)", "[-5, 5]", gaussian},
      {"{ log_density = '-(t - x)^2 / 2', support = [-inf, inf] }", "[995, 1005]", gaussian},
      {"poisson(x)", "[0, 10]", poisson},
      {"{ log_density = 't * log(x) - lgamma(t + 1)', support = [0, inf], discrete = true }", "[1e-30, 10]",
       poisson},
      // Uniform noise, by Oettli's formula, and a uniform law on [0, x], whose capacity is log(1 + log(b / a)
      // / e).
      {"uniform(x - 1, x + 1)", "[-1.3, 1.3]", 0.7 * std::log(2) + 0.3 * std::log(3)},
      {"uniform(0, x)", "[1, 1.2]", std::log1p(std::log(1.2) / std::numbers::e)},
      {"mixture(x, uniform(0, 1), 1 - x, uniform(0, 2))", "[0, 1]", std::log(1.25)}};
  for (const auto& [law, range, capacity] : kCases) {
    const Result result = solved(law_model(law, range));
    const double error = result.discretization_error.value_or(NAN) + 1e-12;
    EXPECT_TRUE(result.converged()) << law;
    EXPECT_LE(error, 1e-6) << law;
    EXPECT_LE(result.lower - error, capacity) << law;
    EXPECT_GE(result.upper + error, capacity) << law;
  }
}

TEST(Capacity, IsTheSameForTwoWaysOfWritingAChannel) {
  const auto chain = [](const std::string& first, const std::string& second) {
    return law_model(second, "[0.5, 3]")
        .insert(law_model(second, "[0.5, 3]").rfind("t = "), "s = '" + first + "'\n");
  };
  const std::pair<std::string, std::string> kPairs[] = {
      {law_model("exponential(x)", "[0.01, 100]"),
       law_model("{ log_density = '-(x + 1) * log(t)', support = [1, inf] }", "[0.01, 100]")},
      {law_model("cauchy(x, 1)", "[-4, 4]"),
       law_model("{ log_density = '-log(1 + (t - x)^2)', support = [-inf, inf] }", "[-4, 4]")},
      {law_model("mixture(x, normal(0, 1), 1 - x, normal(500, 0.01))", "[0, 0.5]"),
       law_model("{ log_density = 'log(x * exp(-t^2 / 2) + 100 * (1 - x) * exp(-5000 * (t - 500)^2))', "
                 "support = [-inf, inf] }",
                 "[0, 0.5]")},
      {law_model("binomial(1e9, x / 1e9)", "[0, 10]"), law_model("poisson(x)", "[0, 10]")},
      {law_model("beta(x, 1)", "[0.5, 3]"), law_model("exponential(x)", "[0.5, 3]")},
      {law_model("double_exponential(x, 1)", "[0, 1]"),
       law_model("double_exponential(x, 1)", "[0, 1], points = 2")},
      {chain("normal(x, 0.6)", "normal(s, 0.8)"), law_model("normal(x, 1)", "[0.5, 3]")},
      {chain("gamma(3, x)", "poisson(s)"), law_model("neg_binomial(3, x)", "[0.5, 3]")},
      {chain("poisson(2 * x)", "binomial(s, 0.5)"), law_model("poisson(x)", "[0.5, 3]")},
      {law_model("normal(x + b, 0.8)", "[0, 3] }\nb = { range = [-inf, inf], prior = 'normal(0, 0.6)'"),
       law_model("normal(x, 1)", "[0, 3]")}};
  for (const auto& [first, second] : kPairs) {
    const Result a = solved(first, 1e-5), b = solved(second, 1e-5);
    EXPECT_TRUE(a.converged() && b.converged()) << first;
    EXPECT_NEAR(a.lower, b.lower, 2e-5) << first;
  }
}

TEST(Capacity, IsNotCalledConvergedWhereTheOutputCannotBeResolved) {
  const Result result = solved(
      law_model("{ log_density = 'if_else(t^2 < x, 1, 0)', support = [0, 1] }", "[0.1, 0.9], points = 2"),
      1e-9);
  EXPECT_EQ(result.stop, Stop::kDiscretization);
  EXPECT_GT(result.discretization_error, 1e-9);
}

TEST(Capacity, RespectsBoundsOnAMeanFromEitherSide) {
  const std::string body = "x = { range = [0, 1] }\n[statistics]\nt = 'bernoulli(x)'";
  const Result result =
      solved(model_text("I(x; t)", body, "subject_to = ['E(x) >= 0.8', '2 >= E(x^2)']"), 1e-9);
  EXPECT_NEAR(result.lower, -0.8 * std::log(0.8) - 0.2 * std::log(0.2), 1e-8);
  EXPECT_EQ(result.constraints.at(0).budget, 0.8);
  EXPECT_NEAR(result.constraints.at(0).mean, 0.8, 1e-8);
  EXPECT_NEAR(result.constraints.at(0).multiplier.value_or(0), std::log(4), 1e-4);
}

TEST(Capacity, ComesWithANoteWhereTheGridIsTooCoarse) {
  EXPECT_THAT(solved(law_model("binomial(1000, x)", "[0, 1], points = 11")).notes,
              ::testing::ElementsAre(::testing::HasSubstr("too coarse")));
  EXPECT_THAT(solved(law_model("binomial(10, x)", "[0, 1], points = 101")).notes, ::testing::IsEmpty());
}

}  // namespace
}  // namespace pirp::testing

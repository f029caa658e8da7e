// Truncated and censored laws, and functions of statistics, each against a model that says the same plainly.
#include "tests/support/inline_models.hpp"

namespace pirp {
namespace {

constexpr const char* kThree = "p = { values = [0.2, 0.5, 0.9] }";

double capacity_of(const Model& model) {
  const Result result = solve(model, {.tolerance = 1e-8, .device = Device::kCpu, .threads = 1}).results.at(0);
  return result.lower;
}

double capacity_of(const std::string& maximize, const std::string& statistics, const std::string& more = "") {
  return capacity_of(model_of(maximize, kThree, statistics, more));
}

double capacity_of_law(const std::string& law) { return capacity_of("I(p; t)", "t = " + law); }

std::string error_of(const std::string& maximize, const std::string& statistics) {
  try {
    capacity_of(maximize, statistics);
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

std::vector<double> limit_of(const Model& model, const std::vector<double>& points) {
  return relative(present(limit(model, {{}, {{"p", points}}}).limits.at(0).limit).density);
}

TEST(Truncation, GivesTheDensityOnTheInterval) {
  EXPECT_NEAR(capacity_of_law("{ law = 'gamma(9 * p, 1)', truncate = [40, inf] }"),
              capacity_of_law("{ log_density = '(9 * p - 1) * log(t) - t', support = [40, inf] }"), 1e-7);
  EXPECT_NEAR(capacity_of_law("{ law = 'binomial(2, p)', truncate = [0.5, inf] }"),
              capacity_of_law("'bernoulli(p / (2 - p))'"), 1e-7);
}

TEST(Censoring, ClampsACount) {
  EXPECT_NEAR(capacity_of_law("{ law = 'poisson(p)', censor = [-inf, 1] }"),
              capacity_of_law("'bernoulli(exp(-p))'"), 1e-7);
}

TEST(Censoring, HidesAnEndThatMoves) {
  // Only the mass beyond the end differs between the rows: the density before it does not.
  EXPECT_NEAR(capacity_of_law("{ law = 'uniform(0, 1)', censor = [-inf, 'p'] }"),
              capacity_of_law("'categorical(0.2, 0.3 * (p > 0.3), 0.4 * (p > 0.6), 1 - p)'"), 1e-7);
}

TEST(Censoring, ShowsTheClampedValueToWhatFollows) {
  const std::string law = "{ law = 'weibull(0.5, p)', censor = [-inf, 1] }";
  EXPECT_NEAR(capacity_of("I(p; t)", "t = 'sum(x == 1)'", draws_of(law)),
              capacity_of_law("'binomial(16, exp(-1 / sqrt(p)))'"), 1e-7);
  EXPECT_NEAR(capacity_of("I(p; t | x = 1)", "x = " + law + ", t = 'poisson(p * x)'"),
              capacity_of_law("'poisson(p)'"), 1e-7);
}

TEST(Censoring, LeavesTheInformationOfTheLifetimesThatEnd) {
  const auto root = [](double rate) { return std::sqrt(-std::expm1(-rate)) / rate; };
  const Model model = model_of("I(p; x)", "p = { range = [0.1, 5] }", "",
                               draws_of("{ law = 'exponential(p)', censor = [-inf, 1] }"));
  EXPECT_THAT(limit_of(model, {0.2, 2}), near({1, root(2) / root(0.2)}, 1e-6));
}

TEST(Restrictions, RefuseEndsThatMakeNoSense) {
  EXPECT_THAT(error_of("I(p; t)", "t = { law = 'normal(p, 1)', censor = [2, 1] }"),
              HasSubstr("above the lower"));
  EXPECT_THAT(error_of("I(p; t)", "t = { law = 'bernoulli(p)', truncate = [2, 3] }"), HasSubstr("the mass"));
  EXPECT_THAT(error_of("I(p; t)", "t = { law = 'poisson(p)', censor = [0, 1.5] }"),
              HasSubstr("whole number"));
}

constexpr const char* kTwoCounts = "x = 'binomial(3, p)', y = 'binomial(4, p)', ";

TEST(FunctionsOfCounts, CarryTheInformationOfTheirSum) {
  for (const std::string function : {"x + y", "(x + y) / 7", "sqrt(x + y)", "0.1 * x + 0.3 * y / 3 - 0.3"}) {
    const std::string laws = kTwoCounts + ("m = '" + function + "'");
    EXPECT_NEAR(capacity_of("I(p; m)", laws), capacity_of_law("'binomial(7, p)'"), 1e-7) << function;
    EXPECT_NEAR(capacity_of("I(p; x, y | m)", laws), 0, 1e-7) << function;
  }
}

TEST(FunctionsOfCounts, CanBeFixed) {
  for (const std::string function : {"x + y", "(x + y)^2 / 5"}) {
    EXPECT_NEAR(capacity_of("I(p; x | m = 5)", "x = 'poisson(p)', y = 'poisson(1)', m = '" + function + "'"),
                capacity_of_law("'binomial(5, p / (1 + p))'"), 1e-7);
  }
}

TEST(FunctionsOfCounts, HaveTheLimitOfANormalSum) {
  const auto root = [](double p) { return (1 + 2 * p) / std::sqrt(p * (1 - p) + p * p * (1 - p * p)); };
  const Model model = model_of("I(p; m)", "p = { range = [0.1, 0.9] }",
                               "x = 'binomial(n, p)', y = 'binomial(n, p^2)', m = 'x + y'");
  EXPECT_THAT(limit_of(model, {0.2, 0.7}), near({1, root(0.7) / root(0.2)}, 1e-6));
}

TEST(StepFunctions, HaveTheMassesOfTheirCells) {
  EXPECT_NEAR(capacity_of("I(p; t)", "y = 'exponential(p)', t = 'floor(y)'"),
              capacity_of_law("'neg_binomial(1, expm1(p))'"), 1e-7);
  EXPECT_NEAR(capacity_of("I(p; t)", "y = 'normal(0, p)', t = 'y^2 > 1'"),
              capacity_of_law("'bernoulli(2 * Phi(-1 / p))'"), 1e-7);
  EXPECT_NEAR(capacity_of("I(p; t)", "x = 'normal(p, 3)', y = 'normal(0, 4)', t = 'x > y'"),
              capacity_of_law("'bernoulli(Phi(p / 5))'"), 1e-7);
}

TEST(StepFunctions, ShowANarrowWindowInAWideRange) {
  const Model model =
      model_of("I(p; z)", "p = { range = [-30, 30] }", "y = 'normal(p, 1e-3)', z = 'abs(y - 7.7) < 0.01'");
  EXPECT_NEAR(capacity_of(model), std::log(2), 1e-7);
}

TEST(StepFunctions, TruncateTheStatisticWhenFixed) {
  EXPECT_NEAR(capacity_of("I(p; y | z = 1)", "y = 'normal(3 * p, 1)', z = 'y > 1'"),
              capacity_of_law("{ log_density = '-(t - 3 * p)^2 / 2', support = [1, inf] }"), 1e-7);
}

TEST(FunctionsOfStatistics, AreRefusedWithTheReason) {
  EXPECT_THAT(error_of("I(p; t)", "y = 'normal(p, 1)', t = 'y^2'"), HasSubstr("must be a step function"));
  EXPECT_THAT(error_of("I(p; t)", "y = 'normal(p, 1)', t = 'y > p'"), HasSubstr("cannot use a parameter"));
  EXPECT_THAT(error_of("I(p; t)", kTwoCounts + std::string("t = 'x / y'")), HasSubstr("must be finite"));
}

}  // namespace
}  // namespace pirp

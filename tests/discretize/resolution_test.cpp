// Models with features that sampling would miss. Each has a closed form, or a plain model with the same
// channel.
#include <gtest/gtest.h>

#include <numbers>

#include "tests/support/models.hpp"

namespace pirp::testing {
namespace {

using std::numbers::ln2, std::numbers::sqrt2;

/// It reaches 1 at one place in [0, 100], and is 0 nearly everywhere else.
const std::string kSpike = "exp(-((x - 37.123) / 0.003)^2)";
const std::string kWideRange = "[0, 100]";

/// The capacity of normal(x, 1) on [-5, 5], and of poisson(x) on [0, 10].
constexpr double kGaussian = 1.218831188403, kPoisson = 0.915846372285;

std::string with_nuisance(const std::string& maximize, const std::string& range, const std::string& prior,
                          const std::string& law) {
  return model_text(maximize, "x = { range = " + range + " }\nb = { range = [-inf, inf], prior = '" + prior +
                                  "' }\n[statistics]\nt = '" + law + "'");
}

std::string with_parent(const std::string& maximize, const std::string& parent, const std::string& law) {
  return model_text(maximize,
                    "x = { range = [0, 1] }\n[statistics]\ns = '" + parent + "'\nt = '" + law + "'");
}

std::string two_ranges(const std::string& statistics, const std::string& maximize = "I(x, v; t)",
                       const std::string& top = "") {
  return model_text(maximize,
                    "x = { range = [0, 100] }\nv = { range = [-3, 3] }\n[statistics]\n" + statistics, top);
}

void expect_capacity(const std::string& model, double capacity) {
  const Result result = solved(model);
  EXPECT_TRUE(result.converged()) << model;
  EXPECT_NEAR(result.lower, capacity, 2e-6) << model;
}

double capacity_of(const std::string& law, const std::string& range) {
  return solved(law_model(law, range)).lower;
}

TEST(Resolution, FindsFeaturesManyDecadesBelowTheWidthOfTheRange) {
  const double binomial = capacity_of("binomial(100, x)", "[0, 1]");
  expect_capacity(law_model("binomial(100, x / (1 + x))", "[0, 1e50]"), binomial);
  expect_capacity(law_model("binomial(100, x^0.01)", "[0, 1]"), binomial);
  expect_capacity(law_model("normal(log10(x) / 6, 1)", "[1e-60, 1]"), kGaussian);
  for (const char* range : {"[1e-60, 1]", "[0, 1]", "[-1, 0]"})
    expect_capacity(law_model("bernoulli(exp(-(log10(abs(x)) + 52)^2))", range), ln2);
}

TEST(Resolution, FindsAPeakOfADensityThatIsNotLinearInItsVariable) {
  const auto peaked = [](const std::string& distance) {
    return "{ log_density = 'log(1 + 400 * x * exp(-(" + distance + " / 0.001)^2))', support = [1, 9] }";
  };
  // Each peak holds over 1% of the mass at x = 1, and none at 0. A Z channel gives 1 / e of that.
  for (const char* distance : {"(10 * (1 / t - 0.3))", "(t^2 - 7)", "(log1p(t) - 1.5)"})
    EXPECT_GT(capacity_of(peaked(distance), "[0, 1]"), 3e-3) << distance;
}

TEST(Resolution, FindsASpikeUnderAnyKindOfLaw) {
  expect_capacity(law_model("normal(10 * " + kSpike + ", 1)", kWideRange), kGaussian);
  expect_capacity(law_model("poisson(10 * " + kSpike + ")", kWideRange), kPoisson);
  expect_capacity(law_model("uniform(0, 1 + 0.2 * " + kSpike + ")", kWideRange),
                  std::log1p(std::log(1.2) / std::numbers::e));
  expect_capacity(law_model("normal(0, 1 - 0.99 * " + kSpike + ")", kWideRange),
                  capacity_of("normal(0, x)", "[0.01, 1]"));
  expect_capacity(law_model("neg_binomial(1 + 9 * " + kSpike + ", 1)", kWideRange),
                  capacity_of("neg_binomial(x, 1)", "[1, 10]"));
  expect_capacity(law_model("{ log_density = '-t^2 / 2 + 3 * t * exp(-((x - 37.123 + 1e-9 * t) / 0.003)^2)', "
                            "support = [-20, 20] }",
                            kWideRange),
                  capacity_of("normal(x, 1)", "[0, 3]"));
}

TEST(Resolution, FindsASingleValueAndAShortStretch) {
  expect_capacity(law_model("bernoulli(x == 0.3)", "[0, 1]"), ln2);
  expect_capacity(model_text("I(x; t)", "x = { range = [0, 1] }\n[statistics]\nt = 'binomial(400, x)'",
                             "where = 'x <= 0 || (x >= 0.7 && x <= 0.700001)'"),
                  ln2);
}

TEST(Resolution, FindsFeaturesInSeveralRanges) {
  expect_capacity(
      two_ranges("t = 'poisson(10 * " + kSpike + ")'\nu = 'bernoulli(inv_logit(3000 * (v - 0.7)))'",
                 "I(x, v; t, u)"),
      kPoisson + ln2);
  // One argument, with a spot, and with a jump that leaves a gap in its values.
  expect_capacity(two_ranges("t = 'normal(10 * " + kSpike + " * exp(-(400 * (v - 1.1))^2), 1)'"), kGaussian);
  expect_capacity(two_ranges("t = 'normal(x / 10 + 100 * (v > 0.7), 1)'"), kGaussian + ln2);
}

TEST(Resolution, FindsWhereACostDips) {
  const std::string plain = model_text("I(x; t)", "x = { range = [-3, 3] }\n[statistics]\nt = 'normal(x, 1)'",
                                       "subject_to = ['E(x^2) <= 1']");
  expect_capacity(two_ranges("t = 'normal(v, 1)'", "I(x, v; t)",
                             "subject_to = ['E(v^2 + 5 * (1 - " + kSpike + ")) <= 1']"),
                  solved(plain).lower);
}

TEST(Resolution, KeepsClearOfARemovablePole) {
  expect_capacity(law_model("normal(5 * sin(x) / x, 1)", "[-3, 3]"),
                  capacity_of("normal(x, 1)", "['5 * sin(3) / 3', 5]"));
}

TEST(Resolution, SpacesWhatIsIntegratedOutMoreCloselyThanTheNoise) {
  const double capacity = capacity_of("normal(x, sqrt(9.04))", "[0, 1]");
  expect_capacity(with_nuisance("I(x; t)", "[0, 1]", "normal(0, 3)", "normal(x + b, 0.2)"), capacity);
  expect_capacity(with_parent("I(x; t)", "normal(x, 3)", "normal(s, 0.2)"), capacity);
}

TEST(Resolution, EndsPanelsAtAThresholdInWhatIsAveraged) {
  const double capacity = ln2 * std::erfc(0.15 / sqrt2) / 2;
  expect_capacity(
      with_nuisance("I(x; t | b)", "[0, 1]", "normal(0, 1)", "bernoulli(if_else(b > 0.15, x, 0.1))"),
      capacity);
  expect_capacity(with_parent("I(x; t | s)", "normal(0, 1)", "bernoulli(if_else(s > 0.15, x, 0.1))"),
                  capacity);
}

TEST(Resolution, FollowsAThresholdThatMovesWithTheParameter) {
  expect_capacity(with_nuisance("I(x; t)", kWideRange, "normal(0, 1)", "bernoulli(b < " + kSpike + ")"),
                  capacity_of("bernoulli(Phi(x))", "[0, 1]"));
}

TEST(Resolution, FindsAFeatureThatOnlyARareNuisanceValueShows) {
  expect_capacity(
      with_nuisance("I(x; t)", kWideRange, "normal(0, 1)", "bernoulli((b > 2.5) * " + kSpike + ")"),
      capacity_of("bernoulli(x)", "[0, 'Phi(-2.5)']"));
}

TEST(Resolution, FindsTheFeatureOfEachValueThatMovesIt) {
  const auto model = [](const std::string& x) {
    return model_text(
        "I(x; t | s)",
        "x = { " + x +
            " }\n[statistics]\ns = 'binomial(6, 0.5)'\nt = 'bernoulli(exp(-((x - 10 * s - 3) / 0.003)^2))'");
  };
  expect_capacity(model("range = [0, 100]"), solved(model("values = [0, 3, 13, 23, 33, 43, 53, 63]")).lower);
}

/// The capacity where each of these equally likely cases has an input that alone can give a 1 in it. The even
/// prior on those inputs is optimal, by symmetry.
double capacity_of_spikes(double cases) {
  return std::log(cases) / cases - (1 - 1 / cases) * std::log1p(-1 / cases);
}

/// Of a coin whose chance runs from 0 to `top`.
double z_capacity(double top) { return std::log1p(top * std::pow(1 - top, 1 / top - 1)); }

std::string spike_at(const std::string& place) { return "exp(-((x - (" + place + ")) / 0.003)^2)"; }

std::string with_lists(const std::string& maximize, const std::string& statistics) {
  return model_text(maximize,
                    "x = { range = [0, 100] }\nb = { values = [0, 1, 2] }\nc = { values = [0, 1, 2] }\n"
                    "[statistics]\n" +
                        statistics);
}

TEST(Resolution, FindsTheFeatureOfEachCombinationThatMovesIt) {
  const double capacity = capacity_of_spikes(9);
  expect_capacity(with_lists("I(x; t | b, c)", "t = 'bernoulli(" + spike_at("17 * b + 3.1 * c + 3") + ")'"),
                  capacity);
  expect_capacity(with_lists("I(x; t | b, c)", "t = 'bernoulli(abs(x - 17 * b - 3.1 * c - 3) < 0.001)'"),
                  capacity);
  expect_capacity(
      model_text("I(x; t | s, u)",
                 "x = { range = [0, 100] }\n[statistics]\ns = 'bernoulli(0.5)'\nu = 'bernoulli(0.5)'\n"
                 "t = 'bernoulli(" +
                     spike_at("17 * s + 3.1 * u + 3") + ")'"),
      capacity_of_spikes(4));
}

TEST(Resolution, FindsAFeatureThatOneCombinationSwitchesOn) {
  expect_capacity(
      with_lists("I(x; t | b, c)", "t = 'bernoulli((b + 3 * c == 2) * " + spike_at("37 + b") + ")'"),
      ln2 / 9);
}

TEST(Resolution, FindsTheFeatureOfOneAmongThousandsOfValues) {
  // Only s = 3001 puts the spike within the range.
  const double chance = std::exp(3001 * std::log(3000) - 3000 - std::lgamma(3002));
  expect_capacity(
      with_parent("I(x; t | s)", "poisson(3000)", "bernoulli(" + spike_at("9 * (s - 3001) + 0.3") + ")"),
      chance * ln2);
}

TEST(Resolution, FindsFeaturesThatAListAndARangeMoveTogether) {
  // Only b = 2 and c = 0 put it within the range. An average over u lowers its top from 1 to 3 / sqrt(11).
  const std::string model =
      model_text("I(x; t | b, c)",
                 "x = { range = [0, 10] }\nb = { values = [0, 1, 2] }\nc = { values = [0, 1, 2] }\n"
                 "u = { range = [-inf, inf], prior = 'normal(0, 0.001)' }\n[statistics]\nt = 'bernoulli(" +
                     spike_at("20 * b - 70 * c - 36.3 + u") + ")'");
  expect_capacity(model, z_capacity(3 / std::sqrt(11)) / 9);
}

TEST(Resolution, FindsWhereTwoRidgesCross) {
  // They cross at b = 0.7, and the average over b is at most this, to a share of 1e-5.
  const double top = std::exp(-0.245) * 0.003 / std::sqrt(10);
  expect_capacity(with_nuisance("I(x; t)", kWideRange, "normal(0, 1)",
                                "bernoulli(" + spike_at("37.1 + b") + " * " + spike_at("36.4 + 2 * b") + ")"),
                  z_capacity(top));
}

TEST(Resolution, FindsASliverBetweenJumpsThatMove) {
  // At x = 37.1 it is widest, and holds b from 0.7 to 0.720371.
  expect_capacity(with_nuisance("I(x; t)", kWideRange, "normal(0, 1)",
                                "bernoulli((b > x - 36.4) * (b > 37.8 - x) * (b < 0.72 + 1e-5 * x))"),
                  z_capacity((std::erfc(0.7 / sqrt2) - std::erfc(0.720371 / sqrt2)) / 2));
}

TEST(Resolution, FindsWhereASliverOpensOverSeveralRanges) {
  // It is open only near (0.3137, 0.621), where it holds 0.01 of b.
  const std::string gap = "0.01 - 1e3 * ((x - 0.3137)^2 + (v - 0.621)^2)";
  const std::string parameters =
      "x = { range = [0, 1] }\nv = { range = [0, 1] }\nb = { range = [0, 1], prior = 'uniform(0, 1)' }\n";
  const std::string law = "bernoulli((b > 0.2 + 0.31 * x) * (b < 0.2 + 0.31 * x + " + gap + "))";
  expect_capacity(model_text("I(x, v; t)", parameters + "[statistics]\nt = '" + law + "'"), z_capacity(0.01));
}

TEST(Resolution, FindsAFeatureThroughANarrowHiddenParent) {
  expect_capacity(with_parent("I(x; t)", "normal(x, 1e-3)", "bernoulli(abs(s - 0.77) < 0.01)"), ln2);
  // At x = 0.77, the mean of the spike is its width over that of its convolution with the parent's law.
  expect_capacity(with_parent("I(x; t)", "normal(x, 3e-4)", "bernoulli(exp(-((s - 0.77) / 4e-4)^2 / 2))"),
                  z_capacity(0.8));
}

TEST(Resolution, LeavesUnresolvedWhatHasTooManyParentsToList) {
  const auto is_resolved = [](const std::string& mean) {
    const Model model = Model::from_text(model_text(
        "I(x; t)", "x = { range = [0, 1] }\n[statistics]\ns = 'poisson(" + mean + ")'\nu = 'poisson(" + mean +
                       ")'\nw = 'normal((s - u) / 1000, 1)'\nt = 'bernoulli(inv_logit(x + w))'"));
    const model::Instance instance(model.spec(), model::batch(model.spec())[0]);
    const RunContext context;
    return model::Resolver(instance, context).partitioned_domain().partition->unresolved.empty();
  };
  EXPECT_TRUE(is_resolved("3"));
  EXPECT_FALSE(is_resolved("10000"));
}

TEST(Resolution, CountsWhatItCannotResolveAgainstTheResult) {
  const Result band = solved(two_ranges(
      "t = 'bernoulli(abs(x + v - 7.77) < 1e-4)'\nu = 'bernoulli(0.5 + 1e-4 * v)'", "I(x, v; t, u)"));
  EXPECT_FALSE(band.converged());
  EXPECT_GE(band.upper, ln2);
}

TEST(Resolution, KeepsADensityFarFromOneWithinRange) {
  expect_capacity(law_model("{ log_density = '5000 * x - (t - x)^2 / 2', support = [-inf, inf] }", "[-5, 5]"),
                  kGaussian);
}

}  // namespace
}  // namespace pirp::testing

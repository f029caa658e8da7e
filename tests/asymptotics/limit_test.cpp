#include <cmath>

#include "tests/support/inline_models.hpp"

namespace pirp {
namespace {

Limit limit_at(const Model& model, const Coordinates& at = {}) { return limit(model, {{}, at}).limits.at(0); }

const std::string kMoments = "m1 = 'mean(x)', m2 = 'mean(x^2)', m3 = 'mean(x^3)'";

TEST(Limit, IsJeffreysPriorUpToItsPoles) {
  const Limit found =
      limit_at(model_of("I(p; t)", kUnit, "t = 'binomial(n, p)'"), {{"p", {0.5, 1e-8, 2, 0, 1}}});
  EXPECT_EQ(found.regime, Regime::kRegular);
  EXPECT_THAT(
      present(found.limit).density,
      testing::ElementsAre(DoubleNear(2 / pi, 1e-10), DoubleNear(1e4 / pi, 1e-4), 0, INFINITY, INFINITY));
}

TEST(Limit, FollowsTheFisherInformationOfEveryKindOfLaw) {
  // The density at 2 over that at 1, on [1, 3].
  const std::pair<const char*, double> cases[] = {
      {"'poisson(n * a)'", std::sqrt(0.5)},
      {"'gamma(n, a)'", 0.5},
      {"'chi_square(n * a)'", std::sqrt(0.5)},
      {"'neg_binomial(n, a)'", std::sqrt(1.0 / 6)},
      {"'beta(n * a, n)'", std::sqrt(1.0 / 3)},
      {"'lognormal(a^2, 1 / sqrt(n))'", 2},
      {"'cauchy(a, a / sqrt(n))'", 0.5},
      {"{ log_density = '-n * (t - a^2)^2', support = ['-inf', 'inf'] }", 2}};
  for (const auto& [law, ratio] : cases) {
    const Limit found =
        limit_at(model_of("I(a; t)", "a = { range = [1, 3] }", std::string("t = ") + law), {{"a", {1, 2}}});
    EXPECT_THAT(relative(present(found.limit).density), near({1, ratio}, 1e-5)) << law;
  }
}

TEST(Limit, AveragesTheLogarithmOfInformationThatUnderflows) {
  // The density at 0.2 over that at 0. With u = (s - m) / 0.08, half of log J is -u^2 / 2 where the variance
  // stays put. The probit's figure is from a sum over scipy.special.log_ndtr.
  const std::pair<const char*, double> cases[] = {
      {"normal(Phi((s - m) / 0.08), 1 / sqrt(n))", std::exp(-3.125)},
      {"binomial(n, Phi((s - m) / 0.08))", 0.7473939147 / 3.5076247979},
      {"binomial(n, 1 - Phi((s - m) / 0.08))", 0.7473939147 / 3.5076247979}};
  for (const auto& [law, ratio] : cases) {
    const Model model = model_of("I(m; t | s)", "m = { range = [-0.3, 0.3] }",
                                 std::string("s = 'normal(0, 0.7)', t = '") + law + "'");
    EXPECT_THAT(relative(present(limit_at(model, {{"m", {0, 0.2}}}).limit).density), near({1, ratio}, 1e-7))
        << law;
  }
}

TEST(Limit, NormalisesOnCutDomains) {
  const std::string ab = "a = { range = [0, 1] }, b = { range = [0, 1] }";
  const Model simplex =
      model_of("I(a, b, c; t)", ab + ", c = { range = [0, 1] }",
               "t = 'multinomial(n, a, b, c, 1 - a - b - c)'", "n = 4\nwhere = 'a + b + c <= 1'");
  EXPECT_THAT(present(limit_at(simplex, {{"a", {0.25}}, {"b", {0.25}}, {"c", {0.25}}}).limit).density,
              near({16 / (pi * pi)}, 1e-6));
  const Model disc =
      model_of("I(a, b; t, u)", ab, "t = 'normal(a, 1 / sqrt(n))', u = 'normal(b, 1 / sqrt(n))'",
               "n = 4\nwhere = '(a - 0.4)^2 + (b - 0.55)^2 <= 0.09'");
  EXPECT_THAT(present(limit_at(disc, {{"a", {0.4, 0.9}}, {"b", {0.5, 0.9}}}).limit).density,
              near({1 / (0.09 * pi), 0}, 1e-6));
}

TEST(Limit, IntegratesOutAStatistic) {
  const Limit found =
      limit_at(model_of("I(p; t)", kUnit, "z = 'binomial(n, p)', t = 'binomial(z, 0.5)'"), {{"p", {1}}});
  EXPECT_THAT(present(found.limit).density, near({2 / pi}, 1e-6));
}

TEST(Limit, SolvesTheFixedPointOfSideInformation) {
  const Limit found = limit_at(model_of("I(p; t | s)", kUnit, "t = 'binomial(n, p)', s = 'binomial(5, p)'"),
                               {{"p", {0.5, 0.25, 0.05}}});
  EXPECT_EQ(found.regime, Regime::kSideInformation);
  EXPECT_THAT(present(found.limit).density, near({0.975081, 0.956364, 0.971245}, 1e-5));
  EXPECT_THAT(present(found.pirp).density, near({0.636620, 0.735105, 1.460506}, 1e-6));
}

TEST(Limit, IgnoresAnAncillaryStatistic) {
  const Model model = model_of("I(p; t | s)", kUnit, "t = 'mean(x)', s = 'var(x)'", draws_of("normal(p, 1)"));
  EXPECT_EQ(limit_at(model).regime, Regime::kRegular);
  const Model hidden =
      model_of("I(p; t | s)", std::string(kUnit) + ", b = { range = [1, 2], prior = 'uniform(1, 2)' }",
               "t = 'mean(x)', s = 'var(x)'", draws_of("normal(p, b)"));
  EXPECT_EQ(limit_at(hidden).regime, Regime::kRegular);
}

TEST(Limit, TakesTheGeometricMeanWhereThePaperTakesTheArithmetic) {
  const Limit found =
      limit_at(model_of("I(p; t | psi)", std::string(kUnit) + ", psi = { values = [0.0625, 16] }",
                        "t = 'binomial(n, psi * p / (1 - p + psi * p))'"),
               {{"p", {0.5, 0.05}}});
  EXPECT_THAT(present(found.limit).density, near({0.452274, 1.707222}, 1e-6));
  EXPECT_THAT(present(found.pirp).density, near({0.299586, 1.860691}, 1e-6));
}

TEST(Limit, UnderABoundOnPowerIsNormal) {
  for (const double power : {0.25, 1e-5}) {
    const Model model = model_of("I(a; t)", "a = { range = [-5, 5] }", "t = 'normal(a, 1 / sqrt(n))'",
                                 "n = 4\nsubject_to = ['E(a^2) <= " + std::to_string(power) + "']");
    EXPECT_NEAR(present(limit_at(model, {{"a", {0}}}).limit).density[0] * std::sqrt(2 * pi * power), 1, 1e-5);
  }
}

TEST(Limit, SharesItsMassBetweenPointsThatSCannotTellApart) {
  const Limit found =
      limit_at(model_of("I(a; t | s)", "a = { range = [-1, 1] }",
                        "s = 'normal(abs(a), 1 / sqrt(n))', t = 'normal(a + a^2 / 4, 1 / sqrt(n))'"));
  const double share = std::sqrt(1.25) / (std::sqrt(1.25) + std::sqrt(3.25));
  EXPECT_THAT(present(found.limit).atoms.at(0).second, near({-1, 1}, 1e-5));
  EXPECT_THAT(present(found.limit).weights, near({share, 1 - share}, 1e-5));
}

TEST(Limit, CollapsesOneMarginalAndKeepsADensityForTheOther) {
  const Limit found =
      limit_at(model_of("I(a, p; t | s)", "a = { range = [0.2, 0.8] }, p = { range = [0, 1] }",
                        "s = 'binomial(n, a)', t = 'binomial(n - s, p)'"),
               {{"a", {0.2}}, {"p", {0.5}}});
  EXPECT_EQ(found.regime, Regime::kPartlyIdentified);
  EXPECT_EQ(present(found.limit).atoms, (Coordinates{{"a", {0.2}}}));
  EXPECT_THAT(present(found.limit).density, near({2 / pi}, 1e-8));
}

TEST(Limit, FindsTheBestOfFibresThatFollowNoAxis) {
  const Limit found = limit_at(model_of("I(a, b; t | s)", "a = { range = [0, 1] }, b = { range = [0, 1] }",
                                        "s = 'normal(a + b, 1 / sqrt(n))', t = 'normal(a, 1 / sqrt(n))'"));
  const Coordinates diagonal = present(found.limit).atoms;
  for (std::size_t i = 0; i < diagonal.at(0).second.size(); ++i) {
    ASSERT_NEAR(diagonal[0].second[i] + diagonal[1].second[i], 1, 1e-6);
  }
  EXPECT_EQ(present(found.limit).dimension, 1);
}

TEST(Limit, CorrectsThePapersFirstExample) {
  const Limit found =
      limit_at(model_of("I(mu, v; m1 | m2, m3)", "mu = { range = [-2, 2] }, v = { range = [0.25, 4] }",
                        kMoments, draws_of("normal(mu, sqrt(v))")),
               {{"mu", {0, 1, 1.5}}, {"v", {1, 1, 0.8}}});
  EXPECT_THAT(relative(present(found.pirp).density), near({1, 1.095445, 2.403407}, 1e-6));
  const Coordinates curve = present(found.limit).atoms;
  for (std::size_t i = 0; i < curve.at(0).second.size(); ++i) {
    ASSERT_NEAR(std::pow(curve[0].second[i], 2), curve[1].second[i], 1e-4);
  }
  EXPECT_EQ(present(found.limit).dimension, 1);
}

TEST(Limit, KeepsWhatSSaysBesideAFarSteeperT) {
  const Limit found = limit_at(
      model_of("I(p; t | s)", kUnit,
               "s = 'normal(1e-6 * p, 1 / sqrt(n))', t = 'normal(p + tanh(1e5 * (p - 0.3)), 1 / sqrt(n))'"));
  EXPECT_THAT(present(found.limit).atoms.at(0).second, near({0.3}, 1e-8));
}

TEST(Limit, SurvivesAPirpThatDiverges) {
  const Limit found =
      limit_at(model_of("I(mu; m1 | m2, m3, v)",
                        "mu = { range = [-2, 2] }, v = { range = [0, 'inf'], prior = 'exponential(1)' }",
                        kMoments, draws_of("normal(mu, sqrt(v))")));
  EXPECT_FALSE(found.pirp);
  EXPECT_THAT(found.reason, HasSubstr("diverges"));
  EXPECT_THAT(present(found.limit).atoms.at(0).second, near({-0.13843, 0.13843}, 2e-5));
}

TEST(Limit, FindsTheMedianBesideThatOfAFewDraws) {
  const Model model = model_of("I(a; t | s)", "a = { range = [1, 2] }",
                               "s = 'median(x[:3])', t = 'median(x)'", draws_of("gamma(3, a)", 9));
  EXPECT_THAT(relative(present(limit_at(model, {{"a", {1, 2}}}).pirp).density), near({1, 0.5}, 1e-6));
}

TEST(Limit, PlacesTheStepOfAComparisonThatIsNotLinear) {
  const auto density = [](const Model& model) {
    return present(limit_at(model, {{"p", {0.3, 0.9}}}).limit).density;
  };
  const std::array<std::string, 3> cases[] = {{"lognormal(p, 1)", "x > 2", "Phi(p - log(2))"},
                                              {"normal(p, 1)", "x^2 > 1", "Phi(p - 1) + Phi(-1 - p)"},
                                              {"normal(p, 1)", "sqrt(x) >= 2", "Phi(p - 4)"},
                                              {"exponential(p)", "log(x) < 1", "-expm1(-e * p)"}};
  const std::string range = "p = { range = [0.2, 1] }";
  for (const auto& [law, test, chance] : cases) {
    EXPECT_THAT(density(model_of("I(p; t)", range, "t = 'sum(" + test + ")'", draws_of(law, 5))),
                near(density(model_of("I(p; t)", range, "t = 'binomial(n, " + chance + ")'")), 1e-6))
        << test;
  }
}

TEST(Limit, DoesNotTakeARoundedSumForOneThatSaysNothing) {
  const auto given = [](const std::string& side) {
    return limit_at(model_of("I(p; t | s)", kUnit, "t = 'sum(x^2)', s = '" + side + "'",
                             draws_of("normal(p, 0.4 + p)", 9)),
                    {{"p", {0.1, 0.7}}});
  };
  const Limit rounded = given("round(sum(x))");
  EXPECT_FALSE(rounded.pirp);
  EXPECT_THAT(rounded.reason, HasSubstr("rounded"));
  EXPECT_THAT(present(given("floor(mean(x))").pirp).density,
              near(present(given("mean(x) > 0.5").pirp).density, 1e-9));
}

TEST(Limit, RefusesTheMedianOfAFunctionWithSteps) {
  const Model model = model_of("I(p; t)", kUnit, "t = 'median(x - floor(x))'", draws_of("normal(p, 1)", 9));
  EXPECT_THAT([&] { limit_at(model); }, testing::ThrowsMessage<InputError>(HasSubstr("monotone")));
}

TEST(Limit, SaysWhyAModelIsOutsideTheTheory) {
  const std::string range = "p = { range = [0.1, 1] }";
  const std::pair<Model, const char*> cases[] = {
      {model_of("I(p; t)", range, "t = 'normal(p, 1)'", ""), "no n"},
      {model_of("I(p; t)", range, "t = 'normal(p, 1 / n)'"), "neither bounded nor proportional"},
      {model_of("I(p; t)", range, "t = 'binomial(n, p / n)'"), "bounded"},
      {model_of("I(p; t)", range, "t = 'binomial(n, (p - 0.15)^2)'"), "cannot tell"},
      {model_of("I(p; t)", range + ", b = { values = [0, 0.5] }", "t = 'poisson(n * (p + b))'"),
       "cannot tell"},
      {model_of("I(p; t)", "p = { values = [0.1, 0.5] }", "t = 'binomial(n, p)'"), "listed"},
      {model_of("I(p; x)", range, "", draws_of("uniform(0, p)")), "has no Fisher information"},
      {model_of("I(p; x)", range, "", draws_of("gev(p, 1, -0.5)")), "has no Fisher information"},
      {model_of("I(p; x)", range, "", draws_of("gev(p, 1, -0.45)")), "too close to the end"},
      {model_of("I(p; t)", range, "t = 'mean(x[:n/2])'", draws_of("pareto(1, 1 + p / 2)")), "diverges"},
      {model_of("I(p; t)", range, "t = 'mean(x)'", draws_of("cauchy(p, 1)")), "diverges"},
      {model_of("I(p; t)", range, "t = 'max(x)'", draws_of("normal(p, 1)")), "not asymptotically normal"}};
  for (const auto& [model, cause] : cases) {
    const Limit found = limit_at(model);
    EXPECT_EQ(found.regime, Regime::kNone) << cause;
    EXPECT_FALSE(found.limit) << cause;
    EXPECT_THAT(found.reason, HasSubstr(cause));
  }
}

TEST(Limit, RefusesAnInvalidLawAndAnUnknownName) {
  EXPECT_THROW(limit_at(model_of("I(p; t)", kUnit, "t = 'binomial(n, 2 * p)'")), InputError);
  EXPECT_THROW(limit_at(model_of("I(p; t)", kUnit, "t = 'binomial(n, p)'"), {{"q", {0.5}}}), InputError);
}

}  // namespace
}  // namespace pirp

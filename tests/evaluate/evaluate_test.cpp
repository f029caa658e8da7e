#include <cmath>
#include <numeric>

#include "tests/support/inline_models.hpp"

namespace pirp {
namespace {

using Which = EvaluateOptions::Which;

Evaluation evaluated(const Model& model, const Coordinates& at = {}, Which which = Which::kStated,
                     Index draws = 4000) {
  return evaluate(model, {{{}, at}, which, {}, draws}).evaluations.at(0);
}

TEST(Evaluate, GivesTheInformationAtEachValueOfS) {
  const Evaluation found = evaluated(
      model_of("I(p; t | s)", kUnit, "t = 'binomial(n, p)', s = 'binomial(5, p)'", "n = 16\ntol = 1e-9"), {},
      Which::kOptimal);
  const Evaluation::ByValue by = present(found.by_value);
  EXPECT_THAT(by.information, near({0.70173, 0.55026, 0.61228, 0.61228, 0.55026, 0.70173}, 1e-4));
  EXPECT_NEAR(by.probability_above_mean, 0.43990, 1e-4);
  EXPECT_NEAR(std::inner_product(by.probability.begin(), by.probability.end(), by.information.begin(), 0.0),
              present(found.information), 1e-12);
}

TEST(Evaluate, IntegratesAContinuousPrior) {
  const Evaluation gaussian = evaluated(
      model_of("I(a; t)", "a = { range = [-9, 9], prior = 'normal(0, 1)' }", "t = 'normal(a, 0.5)'", ""));
  EXPECT_NEAR(present(gaussian.information), std::log(5) / 2, 1e-6);
  const Evaluation jeffreys =
      evaluated(model_of("I(p; t)", kUnit, "t = 'binomial(n, p)'", "n = 10"), {}, Which::kLimit);
  EXPECT_NEAR(present(jeffreys.regret), 0.17888, 1e-5);
}

TEST(Evaluate, AgreesWithBothFormsOfExpectedInformation) {
  // One form averages the posterior's entropy, and the other its logarithm at the source, which is log f_k.
  const std::vector<double> atoms = {0.1, 0.5, 0.8}, weights = {0.2, 0.3, 0.5};
  const Evaluation found =
      evaluated(model_of("I(p; t)", "p = { values = [0.1, 0.5, 0.8], weights = [2, 3, 5] }",
                         "t = 'binomial(n, p)'", "n = 2"),
                {{"p", atoms}});
  double by_entropy = 0, by_f_k = 0;
  for (int t = 0; t <= 2; ++t) {
    std::vector<double> joint(3);
    for (int i = 0; i < 3; ++i)
      joint[i] = weights[i] * (t == 1 ? 2 : 1) * std::pow(atoms[i], t) * std::pow(1 - atoms[i], 2 - t);
    for (const double mass : joint) by_entropy += mass * std::log(mass / (joint[0] + joint[1] + joint[2]));
  }
  for (int i = 0; i < 3; ++i) {
    by_entropy -= weights[i] * std::log(weights[i]);
    by_f_k += weights[i] * std::log(found.f_k.at(i) / weights[i]);
  }
  EXPECT_NEAR(by_entropy, present(found.information), 1e-12);
  EXPECT_NEAR(by_f_k, present(found.information), 1e-12);
}

TEST(Evaluate, TurnsAFlatPriorOnANormalScaleIntoItsReciprocal) {
  const Evaluation found =
      evaluated(model_of("I(a; x)", "a = { range = [0.4, 8], prior = 'uniform(0.4, 8)' }", "",
                         draws_of("normal(0, a)", 60)),
                {{"a", {1, 2, 3}}});
  EXPECT_THAT(relative(found.f_k), near({1, 1.0 / 2, 1.0 / 3}, 1e-5));
}

TEST(Evaluate, GivesTheSufficiencyOfAMedian) {
  const Evaluation found = evaluated(model_of("I(a; t)", "a = { range = [-8, 8], prior = 'normal(0, 1)' }",
                                              "t = 'median(x)'", draws_of("normal(a, 1)", 3)));
  EXPECT_NEAR(present(found.sufficiency_index), 0.807240, 2e-6);
  EXPECT_NEAR(present(found.sufficiency_limit), 2 / pi, 1e-7);
}

TEST(Evaluate, SimulatesWhereTheSupportMoves) {
  const Model model = model_of("I(a; x)", "a = { range = [1.1, 12], prior = 'uniform(1.1, 12)' }", "",
                               draws_of("uniform(a, a^2)", 500));
  const Evaluation found = evaluated(model, {{"a", {2, 1.5, 10}}});
  EXPECT_THAT(relative(found.f_k), near({1, 2.10410, 0.09802}, 0.03));
  EXPECT_GT(found.f_k_standard_error.at(0), 0);
}

TEST(Evaluate, ScoresAPointFarFromThePriorWhereTheSupportMoves) {
  // Every sample from a = 1.5 has the same evidence, which is the prior's mean of a^-n.
  const auto score = [](const std::string& prior) {
    const std::string parameter = "a = { range = [1, 3], prior = '" + prior + "' }";
    return evaluated(model_of("I(a; x)", parameter, "", draws_of("uniform(0, a)", 20)), {{"a", {1.5}}})
        .gradient.at(0);
  };
  const double log_likelihood = -20 * std::log(1.5);
  EXPECT_NEAR(score("uniform(2, 3)"), log_likelihood - std::log((std::pow(2, -19) - std::pow(3, -19)) / 19),
              0.005);
  const double variance = std::pow(20 * 0.02, 2);
  EXPECT_NEAR(score("lognormal(0.9, 0.02)"), log_likelihood + 20 * 0.9 - variance / 2, 0.005);
}

TEST(Evaluate, SimulatesTheSameInformationAsTheChannelGives) {
  // A mixture of a law with itself is that law, but it shows no sufficient statistic.
  const std::string range = "a = { range = [0, 2], prior = 'beta(2, 3)' }";
  const Evaluation exact =
      evaluated(model_of("I(a; x)", range, "", draws_of("normal(a, 0.5)", 8)), {{"a", {0.5}}});
  const Model disguised =
      model_of("I(a; x)", range, "", draws_of("mixture(0.5, normal(a, 0.5), 0.5, normal(a, 0.5))", 8));
  const Evaluation simulated = evaluated(disguised, {{"a", {0.5}}});
  EXPECT_NEAR(present(simulated.information), present(exact.information),
              4 * present(simulated.information_standard_error));
  EXPECT_NEAR(simulated.f_k.at(0), exact.f_k.at(0), 4 * simulated.f_k_standard_error.at(0));
  const EvaluateOptions one_thread{{{.threads = 1}}, Which::kStated, {}, 1200};
  EvaluateOptions three_threads = one_thread;
  three_threads.threads = 3;
  EXPECT_EQ(evaluate(disguised, one_thread).evaluations[0].information,
            evaluate(disguised, three_threads).evaluations[0].information);
}

TEST(Evaluate, RefusesAMissingPriorAndAnAtomOutsideTheDomain) {
  const Model model = model_of("I(p; t)", kUnit, "t = 'binomial(n, p)'");
  EXPECT_THAT([&] { evaluated(model); }, testing::ThrowsMessage<InputError>(HasSubstr("`prior=optimal`")));
  const EvaluateOptions outside{{}, Which::kGiven, {.atoms = {{"p", {0.5, 2}}}, .weights = {1, 1}}};
  EXPECT_THAT([&] { evaluate(model, outside); }, testing::ThrowsMessage<InputError>(HasSubstr("p = 2")));
}

}  // namespace
}  // namespace pirp

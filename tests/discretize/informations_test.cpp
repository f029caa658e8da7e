// The nine informations, and the ways to integrate a parameter out, each against a direct sum.
#include <gmock/gmock.h>

#include <map>

#include "tests/support/models.hpp"

namespace pirp::testing {
namespace {

constexpr double kPsi[] = {0.4, 0.9}, kOmega[] = {0.25, 0.75};
constexpr int kFixedS = 1, kFixedPsi = 1;

double binomial_mass(int k, int n, double p) {
  return k > n ? 0
               : std::tgamma(n + 1) / std::tgamma(k + 1) / std::tgamma(n - k + 1) * std::pow(p, k) *
                     std::pow(1 - p, n - k);
}

enum Use { kLeftOut, kAveraged, kFixed };

/// p(t, s, psi | theta) by (t, s, psi), with -1 for what is summed over. S comes first in the chain, or T
/// does.
std::map<std::array<int, 3>, double> direct_row(double theta, Use use_s, Use use_psi, bool s_first) {
  std::map<std::array<int, 3>, double> row;
  std::map<int, double> totals;
  for (int psi = use_psi == kFixed ? kFixedPsi : 0; psi < 2; ++psi) {
    for (int s = 0; s <= 4; ++s) {
      for (int t = 0; t <= 4 && (use_s != kFixed || s == kFixedS); ++t) {
        const double mass = s_first ? binomial_mass(s, 2, theta * kPsi[psi]) *
                                          (s > 2 ? 0 : binomial_mass(t, 4 - s, std::pow(theta, kPsi[psi])))
                                    : binomial_mass(t, 4, theta) * binomial_mass(s, t, kPsi[psi]);
        const int shown = use_psi == kAveraged ? psi : -1;
        row[{t, use_s == kAveraged ? s : -1, shown}] += kOmega[psi] * mass;
        totals[shown] += kOmega[psi] * mass;
      }
    }
  }
  for (auto& [key, mass] : row) mass *= (key[2] < 0 ? 1 : kOmega[key[2]]) / totals[key[2]];
  return row;
}

class Informations : public ::testing::TestWithParam<std::tuple<Use, Use, bool>> {};

TEST_P(Informations, HaveTheBoundsThatADirectSumGives) {
  const auto [use_s, use_psi, s_first] = GetParam();
  std::string conditions =
      std::string(std::array{"", ", s", ", s = 1"}[use_s]) + std::array{"", ", psi", ", psi = 0.9"}[use_psi];
  if (!conditions.empty()) conditions[0] = '|';
  const std::string laws = s_first ? "s = 'binomial(2, theta * psi)'\nt = 'binomial(4 - s, theta^psi)'"
                                   : "t = 'binomial(4, theta)'\ns = 'binomial(t, psi)'";
  const Result result = solved(model_text("I(theta; t " + conditions + ")",
                                          "theta = { range = [0.05, 0.95], points = 19 }\npsi = { values = "
                                          "[0.4, 0.9], weights = [1, 3] }\n[statistics]\n" +
                                              laws),
                               1e-10);

  Dense p{19, std::ssize(direct_row(0.5, use_s, use_psi, s_first))};
  std::vector<Index> groups(p.columns);
  for (Index i = 0; i < p.rows; ++i) {
    for (Index y = 0;
         const auto& [key, mass] : direct_row(0.05 * static_cast<double>(i + 1), use_s, use_psi, s_first)) {
      groups[y] = 3 * (key[1] + 1) + key[2] + 1;
      p(i, y++) = mass;
    }
  }
  std::vector<double> weights(p.rows);
  for (std::size_t k = 0; k < result.prior.weights.size(); ++k) {
    weights[std::lround(result.prior.atoms[0].second[k] / 0.05) - 1] = result.prior.weights[k];
  }
  const std::vector<long double> r = scores(p, weights, groups);
  EXPECT_NEAR(std::inner_product(weights.begin(), weights.end(), r.begin(), 0.0L), result.lower, 1e-11);
  EXPECT_NEAR(std::ranges::max(r), result.lower, 1e-10);
  EXPECT_GT(result.lower, 0.01);
}

const auto kUses = ::testing::Values(kLeftOut, kAveraged, kFixed);
INSTANTIATE_TEST_SUITE_P(AllNine, Informations, ::testing::Combine(kUses, kUses, ::testing::Bool()));

TEST(Nuisance, WithASingularPriorIsIntegratedOutExactly) {
  // With b ~ Beta(1/2, 1/2), a draw from bernoulli(x * b^2) succeeds with chance 3x/8.
  const Result hidden = solved(
      law_model("bernoulli(x * b^2)", "[0, 1] }\nb = { range = [0, 1], prior = 'beta(0.5, 0.5)'"), 1e-10);
  EXPECT_NEAR(hidden.lower, solved(law_model("bernoulli(3 * x / 8)", "[0, 1]"), 1e-10).lower, 1e-10);
}

TEST(Nuisance, OnARangeIsAveragedUnderItsTruncatedPrior) {
  // The input is seen with chance q, and otherwise erased, so the capacity is log(2) E q.
  const Result result =
      solved(model_text("I(x; t | q)",
                        "x = { values = [0, 1] }\nq = { range = [0, 1], prior = 'exponential(1)' }\n"
                        "[statistics]\nt = 'categorical(q * x, q * (1 - x), 1 - q)'"),
             1e-10);
  EXPECT_NEAR(result.lower, std::log(2) * (1 - 1 / std::expm1(1)), 1e-10);
}

TEST(Conditioning, KeepsAnImpossiblePointWhoseRowHasALimit) {
  // Given one success among those thinned, the other nine trials stay independent.
  const Result result = solved(
      model_text("I(x; t | s = 1)",
                 "x = { range = [0, 1] }\n[statistics]\nt = 'binomial(10, x)'\ns = 'binomial(t, 0.3)'"));
  EXPECT_NEAR(result.lower, solved(law_model("binomial(9, x)", "[0, 1]")).lower, 2e-6);
  EXPECT_THAT(result.notes, ::testing::Contains(::testing::HasSubstr("impossible at the atom x = 0")));
}

TEST(Conditioning, LeavesOutWhereTheValueLiesBeyondTheSupport) {
  const Result result =
      solved(model_text("I(x; t | s = 0.5)",
                        "x = { range = [0.1, 1] }\n[statistics]\ns = 'uniform(0, x)'\nt = 'bernoulli(x)'"));
  EXPECT_NEAR(result.lower, std::log(1.25), 1e-6);
}

TEST(Conditioning, SurvivesEvidenceThatUnderflows) {
  const std::string text = model_text("I(x; t | s = 4000)",
                                      "x = { values = [0.01, 0.02] }\nb = { values = [1, 2] }\n"
                                      "[statistics]\ns = 'binomial(5000, x * b)'\nt = 'binomial(50, x * b)'");
  EXPECT_NEAR(solved(text).lower, solved(law_model("binomial(50, x)", "[0.02, 0.04], points = 2")).lower,
              1e-7);
}

}  // namespace
}  // namespace pirp::testing

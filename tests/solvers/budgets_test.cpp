#include <gmock/gmock.h>

#include <numbers>
#include <random>

#include "pirp/pirp.hpp"
#include "solvers/matrix_game.hpp"

namespace pirp {
namespace {

double binary_entropy(double p) { return -p * std::log(p) - (1 - p) * std::log1p(-p); }

/// A noiseless channel of three inputs, whose information is the prior's entropy.
Result noiseless(const std::vector<Cost>& costs, Method method = Method::kAuto) {
  const std::vector<double> identity{1, 0, 0, 0, 1, 0, 0, 0, 1};
  return capacity({{3, 3, identity.data()}}, {{.tolerance = 1e-9, .method = method}, {}, costs})
      .results.at(0);
}

TEST(ExtremeCosts, KeepABudgetWhoseDistanceFromThemOverflows) {
  const Result result = noiseless({{{-1e308, 1e308, 1e308}, {-9e307}}});
  EXPECT_TRUE(result.converged());
  EXPECT_NEAR(result.lower, binary_entropy(0.05) + 0.05 * std::numbers::ln2, 1e-8);
}

TEST(ExtremeCosts, RuleOutTheirRowsAndLeaveTheBudgetToTheRest) {
  for (const double dearest : {1e12, 1e20, 1e30, 1e308}) {
    const Result result = noiseless({{{0, 1, dearest}, {0.2}}});
    EXPECT_TRUE(result.converged());
    EXPECT_NEAR(result.lower, binary_entropy(0.2), 1e-8);
    EXPECT_LE(result.constraints[0].mean, 0.2 + 1e-8);
  }
  EXPECT_NEAR(noiseless({{{0, 1, 1e308}, {0.2}}}, Method::kBlahutArimoto).lower, binary_entropy(0.2), 1e-8);
}

TEST(ExtremeCosts, AreRefusedWhereTheyWouldHideABudget) {
  const std::vector<Cost> costs{{{0, 1, 1e30}, {0.2}}, {{1, 0, 0}, {0.9}}};
  EXPECT_THAT([&] { noiseless(costs); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("lost in the rounding")));
}

TEST(Budgets, WithinRoundingOfTheLowestCostAreKeptAndNotRefused) {
  const Result result = noiseless({{{0.3, 0.3, 0.9}, {0.3 + 7e-16}}, {{1, 0, 0}, {0.2}}});
  EXPECT_NEAR(result.lower, binary_entropy(0.2), 1e-8);
}

/// A skew-symmetric game is worth 0. With costs of -1, 0 and 1 alone, its pivots often gain nothing.
TEST(MatrixGame, SolvesDegenerateGames) {
  constexpr int kSize = 16;
  std::mt19937 random(1);
  for (int game = 0; game < 300; ++game) {
    double cost[kSize][kSize] = {};
    for (int i = 0; i < kSize; ++i) {
      for (int j = 0; j < i; ++j) cost[j][i] = -(cost[i][j] = static_cast<int>(random() % 3) - 1);
    }
    const MinimaxMixture best = minimax_mixture(kSize, kSize, [&](int c, Index k) { return cost[c][k]; });
    EXPECT_NEAR(best.value, 0, 1e-12);
    for (const auto& criterion : cost) {
      double mean = 0;
      for (const auto& [choice, weight] : best.weights) mean += weight * criterion[choice];
      EXPECT_LE(mean, 1e-12);
    }
  }
}

TEST(EvenGrid, OfWholeNumbersHoldsExactlyThose) {
  const Model model = Model::from_text(R"toml(maximize = "I(k; y)"
    parameters.k = { range = [0, 49], points = 50 }
    statistics.y = "binomial(k, 1)")toml");
  const std::vector<double> atoms = solve(model).results.at(0).prior.atoms.at(0).second;
  ASSERT_EQ(atoms.size(), 50);
  for (int k = 0; k < 50; ++k) EXPECT_EQ(atoms[k], k);
}

}  // namespace
}  // namespace pirp

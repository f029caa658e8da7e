#include <cmath>

#include "tests/support/inline_models.hpp"

namespace pirp {
namespace {

TEST(Converge, ReproducesTheBinomialTable) {
  const Report report = converge(model_of("I(p; t)", kUnit, "t = 'binomial(n, p)'", "n = [2, 10]"));
  const Distance found = present(report.results.at(1).to_limit);
  EXPECT_NEAR(found.w1.at(0).second, 0.0653, 1e-4);
  EXPECT_NEAR(found.kolmogorov.at(0).second, 0.278, 1e-3);
  EXPECT_NEAR(present(found.regret), 0.17888, 1e-5);
  EXPECT_NEAR(present(found.expansion), std::log(10 * pi / 2 / std::numbers::e) / 2, 1e-9);
  EXPECT_NEAR(present(report.limits.at(0).rate), std::log(0.1337 / 0.0653) / std::log(5), 2e-3);
}

TEST(Converge, MeasuresTheDistanceToAPointMassAndGivesItNoRegret) {
  const Report report = converge(
      model_of("I(p; t | s)", kUnit, "s = 'binomial(n, p)', t = 'binomial(n, p^2 / (p^2 + (1 - p)^2))'"));
  const Distance found = present(report.results.at(0).to_limit);
  EXPECT_NEAR(found.w1.at(0).second, 0.1482, 1e-3);
  EXPECT_NEAR(present(found.expansion), std::log(5) / 2, 1e-9);
  EXPECT_FALSE(found.regret);
}

TEST(Converge, GivesTheFinitePriorsWhereThereIsNoLimitOrNoTime) {
  const Report outside = converge(model_of("I(p; t)", kUnit, "t = 'normal(p, 1)'", ""));
  EXPECT_TRUE(outside.results.at(0).converged());
  EXPECT_FALSE(outside.results[0].to_limit);
  const Report late = converge(model_of("I(p; t)", kUnit, "t = 'binomial(n, p)'"), {.time_limit_seconds = 0});
  EXPECT_GT(late.results.at(0).lower, 0);
  EXPECT_EQ(late.limits.at(0).stop, Stop::kTimeLimit);
}

}  // namespace
}  // namespace pirp

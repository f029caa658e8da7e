// Weights, grids, measures, quadrature and refinement, against closed forms.
#include <gmock/gmock.h>

#include <numbers>

#include "host/numerics/density.hpp"
#include "host/numerics/gauss_legendre.hpp"
#include "host/numerics/product_grid.hpp"
#include "host/numerics/refinement.hpp"
#include "host/numerics/spline_fit.hpp"
#include "host/numerics/tilting.hpp"
#include "host/numerics/vectors.hpp"
#include "host/numerics/weights.hpp"
#include "pirp/error.hpp"

namespace pirp::numerics {
namespace {

using std::numbers::pi;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::Pointwise;
using Numbers = std::vector<double>;

TEST(Weights, AreSummedFarOutsideTheRangeOfADouble) {
  for (const double shift : {-5000.0, 0.0, 5000.0}) {
    Numbers logs = {shift, shift + std::log(3), -kInfinity};
    EXPECT_NEAR(log_sum_exp(logs), shift + std::log(4), 1e-12);
    EXPECT_NEAR(normalize_log_weights(logs), shift + std::log(4), 1e-12);
    EXPECT_THAT(logs, Pointwise(DoubleNear(1e-12), Numbers{0.25, 0.75, 0}));
  }
}

TEST(Weights, ShowWhenTheyHaveNoSum) {
  EXPECT_EQ(log_sum_exp({}), -kInfinity);
  EXPECT_EQ(log_sum_exp(Numbers{-kInfinity, -kInfinity}), -kInfinity);
  EXPECT_EQ(log_sum_exp(Numbers{0, kInfinity}), kInfinity);
  EXPECT_TRUE(std::isnan(log_sum_exp(Numbers{0, NAN, 1})));
  Numbers none = {0, 0};
  EXPECT_EQ(normalize_weights(none), 0);
  EXPECT_THAT(none, ElementsAre(0, 0));
}

TEST(ProductGrid, NumbersItsPointsAsNestedLoopsDo) {
  const ProductGrid rows({2, 1, 3}), columns({3, 1, 2}, ProductGrid::Order::kFirstAxisFastest);
  Index point = 0;
  for (Index a = 0; a < 2; ++a) {
    for (Index b = 0; b < 3; ++b, ++point) {
      EXPECT_EQ(std::pair(rows.position(point, 0), rows.position(point, 2)), std::pair(a, b));
      EXPECT_EQ(std::pair(columns.position(point, 2), columns.position(point, 0)), std::pair(a, b));
      EXPECT_EQ(rows.fraction(point, 2), b / 2.0);
      EXPECT_EQ(rows.neighbour(point, 0, 1), a == 0 ? std::optional(point + 3) : std::nullopt);
      EXPECT_EQ(rows.neighbour(point, 2, -1), b > 0 ? std::optional(point - 1) : std::nullopt);
    }
  }
  EXPECT_EQ(rows.size(), point);
  EXPECT_EQ(ProductGrid().size(), 1);
}

TEST(DiscreteMeasure, MultipliesAndConditionsLikeTwoDice) {
  DiscreteMeasure die = DiscreteMeasure::on_line({1, 2, 3, 4, 5, 6}, Numbers(6, 1));
  die.normalize();
  EXPECT_EQ(die.quantile(0.4), 3);
  DiscreteMeasure high = product_measure(std::vector{die, die}).restricted([](auto pips, double) {
    return pips[0] + pips[1] >= 11;
  });
  high.normalize();
  EXPECT_THAT(high.points.values, ElementsAre(5, 6, 6, 5, 6, 6));
  EXPECT_NEAR(high.log_total, std::log(3.0 / 36), 1e-15);
  EXPECT_NEAR(high.mean(1), 17.0 / 3, 1e-14);
  EXPECT_THROW(product_measure(std::vector(30, die)), NotComputable);
}

TEST(GaussLegendre, IsExactUpToItsDegree) {
  for (int count = 1; count <= GaussLegendre::kMostNodes; ++count) {
    const GaussLegendre& rule = GaussLegendre::of(count);
    Numbers powers(count, 1);
    for (int degree = 0; degree < 2 * count; ++degree) {
      EXPECT_NEAR(dot(rule.weights, powers), degree % 2 == 0 ? 2.0 / (degree + 1) : 0, 1e-14) << count;
      // x^2 = P_0 / 3 + 2 P_2 / 3
      if (degree == 2 && count > 2) {
        EXPECT_NEAR(dot(rule.transform[2], powers), 2.0 / 3, 1e-14);
      }
      for (int i = 0; i < count; ++i) powers[i] *= rule.nodes[i];
    }
  }
}

TEST(Density, IntegratesDirichletsPolesAndRefusesAStrongerOne) {
  const RunContext context;
  const Domain simplex{{{0, 1}, {0, 1}}, {[](std::span<const double> x) { return x[0] + x[1] - 1; }}};
  const auto dirichlet = [](const Point& x) { return -std::log(x[0] * x[1] * (1 - x[0] - x[1])) / 2; };
  const Density density(simplex, pointwise(dirichlet), context);
  EXPECT_NEAR(density.log_total(), std::log(2 * pi), 1e-8);
  EXPECT_NEAR(density.rule(Numbers{12, 12}).mean(0), 1.0 / 3, 1e-8);
  EXPECT_NEAR(density.marginal(1).up_to(0.25, true), 0.5, 1e-6);
  const LogDensity reciprocal = pointwise([](const Point& x) { return -std::log(x[0]); });
  EXPECT_THROW(Density({{{0, 1}}}, reciprocal, context), DivergentIntegral);
  EXPECT_THROW(Density(simplex, pointwise(dirichlet), {.time_limit_seconds = -1}), Stopped);
}

TEST(DistributionFunction, MeasuresAnAtomAgainstTheUniformLaw) {
  const DistributionFunction uniform{{{0, 0}, {1, 1}}};
  const DistributionDistances found =
      distances_between(DistributionFunction::of(DiscreteMeasure::on_line({0.25}, {1}), 0), {{1, uniform}});
  EXPECT_DOUBLE_EQ(found.wasserstein, (0.25 * 0.25 + 0.75 * 0.75) / 2);
  EXPECT_DOUBLE_EQ(found.kolmogorov, 0.75);
}

/// The integral of y e^x over the unit square, which is (e - 1) / 2. It is exact in y.
Approximation midpoint_rule(const Point& counts) {
  const ProductGrid grid({std::lround(counts[0]), std::lround(counts[1])});
  double total = 0;
  for (Index i = 0; i < grid.size(); ++i)
    total +=
        std::exp((grid.position(i, 0) + 0.5) / grid.count(0)) * (grid.position(i, 1) + 0.5) / grid.count(1);
  return {{total / grid.size()}, static_cast<double>(grid.size())};
}

TEST(Refinement, RefinesOnlyTheDirectionThatNeedsIt) {
  const RefinedRule found = refine_node_counts({4, 4}, {0, 1}, {1e-6}, midpoint_rule, {});
  EXPECT_LE(found.error, 1e-6);
  EXPECT_NEAR(found.values[0], (std::numbers::e - 1) / 2, found.error);
  EXPECT_GT(found.counts[0], 100);
  EXPECT_EQ(found.counts[1], 4);
}

TEST(Refinement, OwnsUpToWhatItCouldNotReach) {
  const RefinedRule poor = refine_node_counts({4, 4}, {0, 1}, {1e-9, 300}, midpoint_rule, {});
  EXPECT_GT(poor.error, std::abs(poor.values[0] - (std::numbers::e - 1) / 2));
  EXPECT_LT(poor.error, 1e-2);
  EXPECT_EQ(refine_node_counts({4, 4}, {0, 1}, {1e-9, 20}, midpoint_rule, {}).error, kInfinity);

  const auto error_of = [](const Approximation& every_level) {
    const auto three_levels = [&](std::span<const int> levels) {
      return levels[0] < 3 ? std::optional(every_level) : std::nullopt;
    };
    return refine_until_stable(1, {1e-9}, three_levels, {}).error;
  };
  EXPECT_EQ(error_of({{-kInfinity}}), 0);
  EXPECT_EQ(error_of({{NAN}}), kInfinity);
  EXPECT_EQ(error_of({.values = {1}, .residual = 0.5}), 0.5);
}

TEST(Tilting, TurnsOnePoissonLawIntoAnotherInAnyUnits) {
  for (const double unit : {1e-8, 1.0, 1e8}) {
    // From a mean of 5, under E k <= 2 and the idle E k <= 3.
    constexpr int kValues = 60;
    Numbers logs(kValues), multipliers = {0, 1 / unit};
    Table excesses = zeros(2, kValues);
    for (int k = 0; k < kValues; ++k) {
      logs[k] = k * std::log(5) - 5 - std::lgamma(k + 1);
      excesses[0][k] = unit * (k - 2);
      excesses[1][k] = unit * (k - 3);
    }
    const TiltedWeights found = ExponentialTilting(excesses, {200}).tilt(logs, multipliers, {});
    EXPECT_EQ(found.outcome, TiltedWeights::Outcome::kWithinBudgets);
    EXPECT_NEAR(multipliers[0] * unit, std::log(2.5), 1e-12);
    EXPECT_EQ(multipliers[1], 0);
    EXPECT_NEAR(found.weights[0], std::exp(-2), 1e-13);
    EXPECT_NEAR(found.log_total, 2 * std::log(2.5) - 3, 1e-12);
  }
}

TEST(Tilting, SaysWhenNoLawKeepsTheBudget) {
  const auto outcome = [](const TiltingRule& rule) {
    Numbers multiplier = {0};
    return ExponentialTilting({3, {1, 2, 3}}, rule).tilt(Numbers(3), multiplier, {}).outcome;
  };
  EXPECT_EQ(outcome({50}), TiltedWeights::Outcome::kUnfinished);
  EXPECT_EQ(outcome({.most_passes = 50, .most_concentration = 0.9}),
            TiltedWeights::Outcome::kTooConcentrated);
}

TEST(SplineFit, FindTheEndsOfATriangleAndRefuseADisc) {
  const auto flat = [](const Table& at) { return std::vector<double>(at.size(), 2); };
  Domain domain{{{0, 2}, {0, 2}}, {[](std::span<const double> x) { return x[0] + x[1] - 1; }}};
  const auto table = fit_spline({"a", "b"}, domain, flat, {});
  EXPECT_THAT(table.axes[0].upper, testing::Contains(ElementsAre(1)));
  EXPECT_THAT(table.axes[1].upper, testing::Contains(ElementsAre(1, -1)));
  EXPECT_THAT(table.log_density, testing::Each(testing::DoubleNear(std::numbers::ln2, 1e-12)));

  domain.cuts = {[](std::span<const double> x) { return std::hypot(x[0], x[1]) - 1; }};
  EXPECT_THAT(
      [&] {
        fit_spline({"a", "b"}, domain, flat, {});
      },
      testing::ThrowsMessage<InputError>(testing::HasSubstr("curved")));
}

}  // namespace
}  // namespace pirp::numerics

#include "solvers/continuum.hpp"

#include <gmock/gmock.h>

#include <deque>
#include <numbers>

#include "host/cpu/cpu_backend.hpp"
#include "pirp/error.hpp"
#include "tests/support/reference.hpp"

namespace pirp::testing {
namespace {

using Point = std::span<const double>;
using ::testing::DoubleNear;
using ::testing::Pointwise;

/// A family written out cell by cell, with no help from the model layer.
class Written {
 public:
  Written(Index outputs, std::function<double(Point, Index)> cell)
      : outputs_(outputs), cell_(std::move(cell)) {}

  [[nodiscard]] Dense rows(const Table& points) const {
    Dense p{points.size(), outputs_};
    for (Index k = 0; k < p.rows * outputs_; ++k) p.values[k] = cell_(points[k / outputs_], k % outputs_);
    return p.normalize();
  }

  Solution solve(const Domain& domain, double tolerance, const std::vector<PointConstraint>& constraints = {},
                 const Solution* start = nullptr) {
    const Family family = [&](const Table& points) {
      return backend_->upload(kept_.emplace_back(rows(points)).matrix(), {}, {});
    };
    Solution found = solve_continuum(domain, {family, family}, constraints, {tolerance}, {}, start);
    EXPECT_EQ(found.verdict.stop(), Stop::kConverged);
    return found;
  }

  /// Checks both bounds against the reference, on a grid that the solver never saw.
  void expect_certified(Domain domain, const Solution& found, int per_axis) const {
    for (Axis& axis : domain.axes) {
      for (int k = axis.values.empty() ? 0 : per_axis; k < per_axis; ++k)
        axis.values.push_back(std::lerp(axis.low, axis.high, k / (per_axis - 1.0)));
    }
    Table points = found.points;
    const Table grid = domain.grid_points();
    points.values.insert(points.values.end(), grid.values.begin(), grid.values.end());
    std::vector<double> weights = found.weights;
    weights.resize(points.size());
    const Bounds truth = bounds(rows(points), weights);
    EXPECT_NEAR(truth.lower, found.lower, 1e-13);
    EXPECT_LE(truth.upper, found.upper + 1e-13);
  }

 private:
  Index outputs_;
  std::function<double(Point, Index)> cell_;
  std::unique_ptr<Backend> backend_ = cpu::make_backend(1);
  std::deque<Dense> kept_;
};

double power_over_factorial(double p, Index k) { return std::pow(std::max(p, 0.0), k) / std::tgamma(k + 1); }
double binomial_cell(double p, Index k, Index n) {
  return power_over_factorial(p, k) * power_over_factorial(1 - p, n - k);
}

Written binomial_family(Index n) {
  return {n + 1, [n](Point p, Index k) { return binomial_cell(p[0], k, n); }};
}

double bell(double z) { return std::exp(-z * z / 2); }

Written gaussian_family(double peak) {
  const auto nodes = static_cast<Index>((2 * peak + 18) / 0.25);
  return {nodes, [peak](Point x, Index k) { return bell(0.25 * k - peak - 9 - x[0]); }};
}

Domain range(double low, double high) { return {{{low, high}}}; }

TEST(Continuum, FindsTheBinomialAtomsInClosedForm) {
  const Solution found = binomial_family(2).solve(range(0, 1), 1e-11);
  EXPECT_NEAR(found.lower, std::log(17.0 / 8), 1e-11);
  EXPECT_THAT(found.points.values, Pointwise(DoubleNear(1e-5), {0.0, 0.5, 1.0}));
  EXPECT_THAT(found.weights, Pointwise(DoubleNear(1e-6), {15.0 / 34, 4.0 / 34, 15.0 / 34}));
}

TEST(Continuum, BoundsTheWholeRangeAndReusesANearbySolution) {
  Written family = binomial_family(100);
  const Solution found = family.solve(range(0, 1), 1e-10);
  EXPECT_EQ(found.weights.size(), 17);
  family.expect_certified(range(0, 1), found, 2001);
  EXPECT_LT(family.solve(range(0, 1), 1e-10, {}, &found).newton_steps, found.newton_steps / 2);
}

// The middle atom is born near peak 1.665, and splits near 2.9.
TEST(Continuum, GivesBirthToAtomsAndSplitsThem) {
  for (const auto& [peak, atoms] : {std::pair{1.66, 2}, {1.668, 3}, {2.85, 3}, {2.95, 4}}) {
    Written family = gaussian_family(peak);
    const Solution found = family.solve(range(-peak, peak), 1e-10);
    ASSERT_EQ(found.weights.size(), atoms) << peak;
    family.expect_certified(range(-peak, peak), found, 501);
    EXPECT_TRUE(peak != 1.668 || std::abs(found.weights[1] - 0.00116) < 1e-5);
  }
}

TEST(Continuum, AddsCapacitiesOverThreeIndependentAxes) {
  Written family(27, [](Point p, Index k) {
    return binomial_cell(p[0], k % 3, 2) * binomial_cell(p[1], k / 3 % 3, 2) * binomial_cell(p[2], k / 9, 2);
  });
  EXPECT_NEAR(family.solve({{{0, 1}, {0, 1}, {0, 1}}}, 1e-8).lower, 3 * std::log(17.0 / 8), 1e-8);
}

TEST(Continuum, MovesAtomsAlongAndOffStraightBorders) {
  constexpr Index kN = 7;
  Written family((kN + 1) * (kN + 1), [](Point p, Index k) {
    const Index a = k / (kN + 1), b = k % (kN + 1);
    return a + b > kN ? 0
                      : power_over_factorial(p[0], a) * power_over_factorial(p[1], b) *
                            power_over_factorial(1 - p[0] - p[1], kN - a - b);
  });
  const Domain simplex{{{0, 1}, {0, 1}}, {[](Point p) { return p[0] + p[1] - 1; }}};
  family.expect_certified(simplex, family.solve(simplex, 1e-9), 81);
}

TEST(Continuum, KeepsAtomsOnACurvedBorder) {
  Written family(16 * 16, [](Point x, Index k) {
    return bell(k % 16 * 0.8 - 6 - x[0]) * bell(std::floor(k / 16.0) * 0.8 - 6 - x[1]);
  });
  const Domain disc{{{-2, 2}, {-2, 2}}, {[](Point x) { return x[0] * x[0] + x[1] * x[1] - 2; }}};
  const Solution found = family.solve(disc, 1e-7);
  for (Index i = 0; i < found.points.size(); ++i) EXPECT_NEAR(disc.cuts[0](found.points[i]), 0, 1e-12);
  family.expect_certified(disc, found, 41);
}

TEST(Continuum, FindsASummitAtAKink) {
  const double kink = std::numbers::sqrt2 - 1;
  Written family(2, [&](Point p, Index k) {
    return k == 0 ? 0.2 + std::abs(p[0] - kink) : 0.8 - std::abs(p[0] - kink);
  });
  const Solution found = family.solve(range(0, 1), 1e-8);
  EXPECT_THAT(found.points.values, Pointwise(DoubleNear(1e-7), {kink, 1.0}));
}

TEST(Continuum, CopesWithParametersThatCannotBeToldApart) {
  Written family(6, [](Point p, Index k) { return binomial_cell(p[0] * p[1], k, 5); });
  EXPECT_NEAR(family.solve({{{0, 1}, {0, 1}}}, 1e-8).lower, binomial_family(5).solve(range(0, 1), 1e-9).lower,
              1e-8);
}

TEST(Continuum, IsNotFooledByALawWhosePeriodDividesTheRange) {
  Written family(2, [](Point p, Index k) {
    return binomial_cell(std::pow(std::sin(std::numbers::pi * p[0]), 2), k, 1);
  });
  EXPECT_NEAR(family.solve(range(0, 256), 1e-8).lower, std::numbers::ln2, 1e-8);
}

TEST(Continuum, TakesListedValuesBesideARange) {
  Written family(6, [](Point p, Index k) {
    return (k / 3 == static_cast<Index>(p[0]) ? 1 : 0) * binomial_cell(p[1], k % 3, 2);
  });
  EXPECT_NEAR(family.solve({{{0, 1, {0, 1}}, {0, 1}}}, 1e-9).lower, std::log(2 * 17.0 / 8), 1e-9);
}

// With a distant peak limit, this is Shannon's Gaussian channel.
TEST(Continuum, MeetsShannonsFormulaUnderAPowerBudget) {
  const Solution found =
      gaussian_family(8).solve(range(-8, 8), 1e-9, {{[](Point x) { return x[0] * x[0]; }, 1}});
  EXPECT_NEAR(found.lower, std::numbers::ln2 / 2, 1e-9);
  EXPECT_NEAR(found.multipliers[0], 0.25, 1e-5);
  EXPECT_LE(found.mean_costs[0], 1 + 1e-13);
}

TEST(Continuum, FindsTheMultiplierOfAtomsThatAllCostTheSame) {
  constexpr double kCuts[] = {-kInfinity, -2, 0, 2, kInfinity};
  Written family(4, [&](Point x, Index k) {
    return std::erfc((x[0] - kCuts[k + 1]) / std::numbers::sqrt2) -
           std::erfc((x[0] - kCuts[k]) / std::numbers::sqrt2);
  });
  for (const double power : {0.05, 0.1, 0.2, 0.6}) {
    const Solution found = family.solve(range(-20, 20), 1e-6, {{[](Point x) { return x[0] * x[0]; }, power}});
    EXPECT_THAT(found.points.values, Pointwise(DoubleNear(1e-3), {-std::sqrt(power), std::sqrt(power)}))
        << power;
  }
}

TEST(Continuum, TreatsABudgetAtTheLowestCostAsASmallerDomain) {
  Written family = gaussian_family(3);
  const PointFunction off_mesh = [](Point x) { return std::pow(x[0] - 0.3, 2); };
  EXPECT_THAT(family.solve(range(-3, 3), 1e-9, {{off_mesh, 0}}).points.values,
              Pointwise(DoubleNear(1e-9), {0.3}));
  const Solution inside =
      family.solve(range(-3, 3), 1e-9, {{[](Point x) { return std::max(0.0, std::abs(x[0]) - 1); }, 0}});
  EXPECT_NEAR(inside.lower, family.solve(range(-1, 1), 1e-10).lower, 1e-9);
  EXPECT_THROW(family.solve(range(-3, 3), 1e-9, {{off_mesh, -1e-6}}), InputError);
}

}  // namespace
}  // namespace pirp::testing

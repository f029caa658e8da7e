// An enclosure holds every value, and every difference quotient, that plain evaluation gives.
#include <gtest/gtest.h>

#include <random>

#include "host/expr/dual.hpp"
#include "host/expr/function.hpp"

namespace pirp::expr {
namespace {

using numerics::Interval;

class Cases {
 public:
  double unit() { return std::uniform_real_distribution<>()(random_); }
  int below(int count) { return static_cast<int>(random_() % count); }

  /// Of any size, and often one at which some function does something.
  double number() {
    constexpr double kSpecial[] = {0, 1, -1, 2, -2, 3, 0.5, 710, -746, 1e308, kInfinity, -kInfinity};
    if (below(3) == 0) return kSpecial[below(std::size(kSpecial))];
    return (2 * unit() - 1) * std::pow(10, below(2) == 0 ? 1 : 40 * unit() - 20);
  }

  Interval interval() {
    const double a = number(), b = below(4) == 0 ? a : below(2) == 0 ? a + unit() : number();
    return {std::min(a, b), std::max(a, b), below(10) == 0};
  }

  double inside(const Interval& range) {
    if (range.may_be_nan && below(4) == 0) return NAN;
    const double blend = std::lerp(range.low, range.high, unit());
    const double x =
        std::clamp(below(2) == 0 && !std::isnan(blend) ? blend : number(), range.low, range.high);
    // A 0 at an end stands for the limit from within.
    return x == 0 && range.high == 0 && range.low < 0 ? -0.0 : x;
  }

  Expr formula(int depth) {
    if (depth == 0) return below(3) == 0 ? Expr(std::round(8 * unit() - 4) / 2) : Expr::variable(0);
    const auto op = static_cast<Op>(below(kOperations));
    const Expr a = formula(depth - 1), b = formula(below(depth)), c = formula(below(depth));
    return {op, a, operand_count(op) > 1 ? b : 0, operand_count(op) > 2 ? c : 0};
  }

 private:
  std::mt19937_64 random_{12};
};

TEST(Enclosures, HoldEveryValueOfEveryOperation) {
  Cases cases;
  for (int trial = 0; trial < 100'000; ++trial) {
    const auto op = static_cast<Op>(trial % kOperations);
    const Interval a = cases.interval(), b = cases.interval(), c = cases.interval();
    const Interval all = apply(op, a, b, c);
    for (int draw = 0; draw < 6; ++draw) {
      const double x = cases.inside(a), y = cases.inside(b), z = cases.inside(c);
      ASSERT_TRUE(all.contains(apply(op, x, y, z)))
          << "operation " << trial % kOperations << " at " << x << ", " << y << " of [" << a.low << ", "
          << a.high << "] and [" << b.low << ", " << b.high << "] is not in [" << all.low << ", " << all.high
          << "]";
    }
  }
}

TEST(Enclosures, HoldEveryDifferenceQuotientOfAFormula) {
  Cases cases;
  int informative = 0;
  for (int trial = 0; trial < 20'000; ++trial) {
    const Function function(cases.formula(1 + trial % 3));
    const double low = 6 * cases.unit() - 3;
    const Dual<Interval> x{{low, low + std::pow(10, -2 * cases.unit())}, 1};
    Dual<Interval> all;
    function.evaluate<Dual<Interval>>({&x, 1}, {&all, 1});
    const double from = cases.inside(x.value), to = cases.inside(x.value);
    const double before = function({&from, 1}), after = function({&to, 1});
    if (!std::isfinite(before - after) || all.value.may_be_nan || all.slope.may_be_nan) continue;
    ASSERT_TRUE(all.value.contains(before)) << trial;
    if (all.value.magnitude() == kInfinity || from == to) continue;
    const double quotient = (after - before) / (to - from);
    const double rounding = 1e-10 * (1 + std::abs(before) + std::abs(after)) / std::abs(to - from);
    ASSERT_TRUE(all.slope.low - rounding <= quotient && quotient <= all.slope.high + rounding) << trial;
    informative += all.slope.magnitude() < kInfinity ? 1 : 0;
  }
  EXPECT_GT(informative, 8000);
}

TEST(Enclosures, AreTightWhereAVariableOccursOnce) {
  const Expr x = Expr::variable(0);
  const std::tuple<Expr, double, double> kCases[] = {
      {square(x), 0, 4},          {exp(-square(x)), std::exp(-4), 1},
      {sin(x), std::sin(-1), 1},  {1 / (x + 1), 1.0 / 3, kInfinity},
      {sqrt(x), 0, std::sqrt(2)}, {select(x < 3, 5, 7), 5, 5}};
  for (const auto& [formula, low, high] : kCases) {
    const Interval range{-1, 2};
    Interval all;
    Function(formula).evaluate<Interval>({&range, 1}, {&all, 1});
    EXPECT_NEAR(all.low, low, 1e-13);
    EXPECT_TRUE(all.high == high || std::abs(all.high - high) < 1e-13) << all.high;
  }
}

}  // namespace
}  // namespace pirp::expr

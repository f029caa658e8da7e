#include "host/expr/logarithm.hpp"

#include <gtest/gtest.h>

#include <numbers>

#include "host/expr/derivative.hpp"
#include "host/expr/function.hpp"
#include "host/expr/scope.hpp"

namespace pirp::expr {
namespace {

const Expr kX = Expr::variable(0);

Expr in_x(const std::string& text) { return Scope{{{"x", kX}}}.expression(Formula(text, "here")); }

double at(const Expr& expr, double x) { return Function(expr)({&x, 1}); }

TEST(LogMagnitude, AgreesWithThePlainLogarithmAndItsSlopeWithinRange) {
  for (const char* text : {"-3 * x / (1 + x^2)",
                           "sqrt(abs(x) + 1) * exp(x)",
                           "(2 + x)^(x - 0.3)",
                           "(x - 2)^21",
                           "inv_logit(x)",
                           "1 - inv_logit(x)",
                           "x + exp(x)",
                           "x * exp(x) - exp(-x)",
                           "expm1(x - 3)",
                           "1 - exp(-exp(x))",
                           "Phi(x) - Phi(x - 1)",
                           "erfc(12 * x)",
                           "1 + erf(x)",
                           "1 - tanh(x)",
                           "min(max(Phi(x), 0), 0.6)",
                           "max(x - 1, -exp(x))",
                           "if_else(exp(x) < 2, x - 4, exp(x))",
                           "log(1 + exp(x))",
                           "log1p(-Phi(x))",
                           "log(Phi(x))",
                           "atan(exp(x))",
                           "cos(exp(x))",
                           "cosh(x)",
                           "1 - if_else(x < 1, Phi(x), 0.2)",
                           "1 - (0.1 + 0.9 * Phi(x))",
                           "1 - Phi(4 * x) * inv_logit(5 * x)",
                           "exp(x / 1000) - exp(x / 500)",
                           "1 - Phi(x)^2",
                           "x - tanh(x)"}) {
    const Expr e = in_x(text), logarithm = log_magnitude(e);
    for (const double x : {-1.3, 0.0, 0.4, 1.7}) {
      const double value = at(e, x);
      EXPECT_EQ(at(sign(e), x), (value > 0) - (value < 0)) << text << " at " << x;
      if (value == 0) continue;
      const double slope = at(derivative(e, kX), x) / value;
      EXPECT_NEAR(at(logarithm, x), std::log(std::abs(value)), 1e-12) << text << " at " << x;
      EXPECT_NEAR(at(derivative(logarithm, kX), x), slope, 1e-12 * (1 + std::abs(slope)))
          << text << " at " << x;
    }
  }
}

TEST(LogMagnitude, IsRightFarBeyondTheRangeOfADouble) {
  using std::log, std::numbers::ln2;
  // From scipy.special.log_ndtr(-100), and the ratio of the density to that tail.
  constexpr double kLogTail = -5005.524208694205, kHazard = 100.00999800099926;
  const struct {
    const char* text;
    double x, logarithm, slope;
  } kCases[] = {{"x * exp(-x^2)", 100, log(100) - 1e4, 0.01 - 200},
                {"x^16 / sqrt(x)", 1e100, 15.5 * log(1e100), 15.5e-100},
                {"x^2000 / (1 + x^2000)", 0.5, -2000 * ln2, 4000},
                {"inv_logit(x)", -2000, -2000, 1},
                {"1 - inv_logit(x)", 2000, -2000, -1},
                {"1 + tanh(x)", -2000, ln2 - 4000, 2},
                {"exp(x) - 1", 2000, 2000, 1},
                {"1 - exp(-exp(x))", -2000, -2000, 1},
                {"1 - exp(-exp(x))", 2000, 0, 0},
                {"log(1 + exp(x))", -2000, -2000, 1},
                {"log1p(exp(x))", 2000, log(2000), 1. / 2000},
                {"exp(-x) + 3 * exp(-x - 1)", 2000, log(1 + 3 / std::numbers::e) - 2000, -1},
                {"exp(-x) - x * exp(-x)", 2000, log(1999) - 2000, 1. / 1999 - 1},
                {"max(x, 0) + exp(x)", -2000, -2000, 1},
                {"1 - (0.1 + 0.9 * inv_logit(x))", 2000, log(0.9) - 2000, -1},
                {"1 - (1 / x + (1 - 1 / x) * Phi(x))", 100, log(0.99) + kLogTail, 1. / 9900 - kHazard},
                {"1 - (1 + erf(x / sqrt(2))) / 2", 100, kLogTail, -kHazard},
                {"1 - (1 + tanh(x)) / 2", 2000, -4000, -2},
                {"1 - inv_logit(x) * inv_logit(2 * x)", 2000, -2000, -1},
                {"Phi(2 * x) - Phi(x)", 100, kLogTail, -kHazard},
                {"Phi(x)", -100, kLogTail, kHazard},
                {"1 - min(max(Phi(x), 0), 1)", 100, kLogTail, -kHazard},
                {"if_else(x < 0, Phi(x), 1)", -100, kLogTail, kHazard},
                {"exp(2 * log(Phi(x)))", -100, 2 * kLogTail, 2 * kHazard}};
  for (const auto& [text, x, expected, slope] : kCases) {
    const Expr logarithm = log_magnitude(in_x(text));
    EXPECT_NEAR(at(logarithm, x), expected, 1e-14 * std::abs(expected)) << text;
    EXPECT_NEAR(at(derivative(logarithm, kX), x), slope, 1e-12 * std::abs(slope)) << text;
  }
}

TEST(LogMagnitude, KeepsTheDigitsOfASmallLogarithm) {
  EXPECT_DOUBLE_EQ(at(log_magnitude(in_x("1 + exp(x)")), -50), std::exp(-50));
}

TEST(LogMagnitude, TakesTheSlopeOfAFarTail) {
  const Expr slope = derivative(in_x("Phi(-x)"), kX);
  EXPECT_DOUBLE_EQ(at(log_magnitude(slope), 100), -5000 - std::log(2 * std::numbers::pi) / 2);
  EXPECT_EQ(at(sign(slope), 100), -1);
}

TEST(LogMagnitude, KeepsTheSlopeOfAChanceThatRoundsToItsClamp) {
  for (int n = 1; n < 50; ++n) {
    const Expr slope = derivative(min(n * in_x("Phi(x)"), n), kX);
    EXPECT_NEAR(at(log_magnitude(slope), 100), std::log(n) - 5000 - std::log(2 * std::numbers::pi) / 2,
                1e-10);
  }
}

TEST(LogMagnitude, IsMinusInfinityAtATrueZero) {
  for (const char* text : {"x * exp(x)", "x^2.5", "x^2.5 + x^3.5", "exp(-1 / x) + exp(-2 / x)", "expm1(x)"}) {
    EXPECT_EQ(at(log_magnitude(in_x(text)), 0), -kInfinity) << text;
  }
  EXPECT_EQ(at(log_magnitude(derivative(in_x("exp(-1 / x)"), kX)), 0), -kInfinity);
}

TEST(LogMagnitude, KeepsTheBranchesThatItPassesOverFinite) {
  for (const char* text : {"Phi(x)", "inv_logit(x)", "expm1(x)", "Phi(x) * (1 - Phi(x))"}) {
    const Expr logarithm = log_magnitude(in_x(text));
    for (const Expr& node : in_order({&logarithm, 1}, [](const Expr&) { return false; })) {
      for (const double x : {-2000.0, 0.1, 2000.0}) {
        EXPECT_TRUE(std::isfinite(at(node, x)) && std::isfinite(at(derivative(node, kX), x)))
            << text << " at " << x;
      }
    }
  }
}

}  // namespace
}  // namespace pirp::expr

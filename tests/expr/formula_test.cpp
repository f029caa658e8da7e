#include <gtest/gtest.h>

#include <numbers>

#include "host/expr/derivative.hpp"
#include "host/expr/dual.hpp"
#include "host/expr/function.hpp"
#include "host/expr/scope.hpp"

namespace pirp::expr {
namespace {

Expr in_x(const std::string& text) {
  return Scope{{{"x", Expr::variable(0)}}}.expression(Formula(text, "here"));
}

double at(const Expr& expr, double x) { return Function(expr)({&x, 1}); }

TEST(Expressions, FollowTheUsualPrecedence) {
  const std::pair<const char*, double> kCases[] = {{"1 + 2 * x", 7},
                                                   {"-x^2", -9},
                                                   {"2^-1", 0.5},
                                                   {"2^x^2", 512},
                                                   {"x - 1 - 1", 1},
                                                   {"12 / x / 2", 2},
                                                   {"x**2", 9},
                                                   {"1 < x <= 3", 1},
                                                   {"1 < x < 2", 0},
                                                   {"x > 5 || x == 3", 1},
                                                   {"x && 2", 1},
                                                   {"(-x || 0) + (0 || x)", 2},
                                                   {"x && 0", 0},
                                                   {"1e-1 * x", 0.3},
                                                   {"max(x, pi)", std::numbers::pi},
                                                   {"x^-3 * 27", 1},
                                                   {"Phi(0 * x)", 0.5},
                                                   {"logit(inv_logit(x))", 3},
                                                   {"if_else(x != 3, 1, 2)", 2}};
  for (const auto& [text, value] : kCases) EXPECT_NEAR(at(in_x(text), 3), value, 1e-14) << text;
}

TEST(Expressions, HaveTheDerivativesThatDifferencesGive) {
  std::vector<std::string> texts = {"x^x", "x^2.5 / (1 + x)", "min(x, x^2) * max(1, x)"};
  for (const char* name :
       {"sqrt", "exp",  "expm1", "log",  "log1p", "lgamma", "erfc", "sin",   "cos",       "tan",
        "atan", "asin", "acos",  "tanh", "sinh",  "cosh",   "abs",  "logit", "inv_logit", "Phi"}) {
    texts.push_back(std::string(name) + "(x * x)");
  }
  for (const std::string& text : texts) {
    for (Expr f = in_x(text); const int order : {1, 2}) {
      const Expr slope = derivative(f, Expr::variable(0));
      EXPECT_NEAR(at(slope, 0.6), (at(f, 0.6 + 1e-6) - at(f, 0.6 - 1e-6)) / 2e-6, 1e-7) << text << order;
      const Dual<double> x{0.6, 1};
      Dual<double> forward;
      Function(f).evaluate<Dual<double>>({&x, 1}, {&forward, 1});
      EXPECT_NEAR(forward.slope, at(slope, 0.6), 1e-12) << text << order;
      f = slope;
    }
  }
}

TEST(Expressions, CompileEachSharedPartOnceAndReuseRegisters) {
  const Expr x = Expr::variable(0), sum = in_x("exp(x) + sin(exp(x)) + cos(exp(x)) + tanh(exp(x))");
  const Program program = compile({&sum, 1}, {&x, 1});
  EXPECT_EQ(program.code.size(), 7);
  EXPECT_LE(program.registers, 4);
}

}  // namespace
}  // namespace pirp::expr

#include "host/expr/roughness.hpp"

#include <gtest/gtest.h>

#include "host/expr/function.hpp"
#include "host/expr/minimize.hpp"
#include "host/expr/saturation.hpp"
#include "host/expr/scope.hpp"

namespace pirp::expr {
namespace {

Expr in_x_and_y(const std::string& text) {
  return Scope{{{"x", Expr::variable(0)}, {"y", Expr::variable(1)}}}.expression(Formula(text, "here"));
}

Variation over(const std::string& text, double low, double high) {
  const Variation x{{low, high}, high - low};
  Variation found;
  Function(in_x_and_y(text)).evaluate<Variation>({&x, 1}, {&found, 1});
  return found;
}

TEST(Roughness, IsAtLeastTheHeightOfAFeatureNarrowerThanTheCell) {
  for (const char* feature :
       {"exp(-(1000 * (x - 0.3))^2)", "1 / (1 + (1000 * (x - 0.3))^2)", "inv_logit(500 * (x - 0.3))",
        "Phi(500 * (x - 0.3))", "sin(200 * x)", "tanh(90 * (x - 0.3))", "x / (1e-6 + x)"}) {
    EXPECT_GE(over(std::string("x + 0.01 * ") + feature, 0, 1).roughness[Variation::kHidden], 0.0099)
        << feature;
  }
  EXPECT_GE(over("x + 0.01 * (x > 0.3)", 0, 1).roughness[Variation::kBreak], 0.01);
}

TEST(Roughness, IsNothingForWhatIsSmoothOrFarAway) {
  for (const char* formula :
       {"x^3 - x", "exp(x) / (2 + x)", "sin(x) + log(1 + x)", "x + exp(-(1000 * (x - 3))^2)",
        "x + inv_logit(500 * (x - 3))", "if_else(x > 2, sin(200 * x), x)"}) {
    for (const double roughness : over(formula, 0, 1).roughness) EXPECT_LT(roughness, 1e-100) << formula;
  }
}

TEST(Minimize, FindsANarrowWellOnASlope) {
  const std::vector<Axis> axes = {{0, 100}, {-5, 5}};
  const IsClose is_close = [](double gap, const Point&) { return gap < 1e-12; };
  for (const char* formula : {"1 - exp(-((x - 37.1) / 0.002)^2 - ((y - 2) / 0.01)^2) + (x - 37.1)^2 / 1e4",
                              "(x > 37.2) + (x < 37.1) + (x - 37.1)^2 + (y - 2)^2 / (1e-6 + (y - 2)^2)"}) {
    const auto least =
        minimize(in_x_and_y(formula), axes, is_close).value_or(numerics::PointValue{{0, 0}, NAN});
    EXPECT_NEAR(least.value, 0, 1e-11) << formula;
    EXPECT_NEAR(least.point[0], 37.1, 1e-5);
    EXPECT_NEAR(least.point[1], 2, 1e-5);
  }
}

TEST(Complement, KeepsItsDigitsWhereAChanceRoundsToOne) {
  const std::pair<const char*, double> kCases[] = {{"Phi(x)", std::erfc(30 / std::sqrt(2)) / 2},
                                                   {"inv_logit(2 * x)", std::exp(-60)},
                                                   {"x / (1e-20 + x)", 1e-20 / 30},
                                                   {"1 - exp(-2 * x)", std::exp(-60)}};
  for (const auto& [chance, rest] : kCases) {
    const double x = 30;
    EXPECT_NEAR(Function(complement(in_x_and_y(chance)))({&x, 1}) / rest, 1, 1e-12) << chance;
  }
}

}  // namespace
}  // namespace pirp::expr

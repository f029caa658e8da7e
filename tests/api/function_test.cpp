// The user's own code in a model.
#include "tests/support/inline_models.hpp"

namespace pirp {
namespace {

Model with_function(const std::string& means) {
  return model_of("I(a; y)", "a = { range = [0, 2] }", "y = 'normal(" + means + ", 0.5)'",
                  "define = { f = { size = 2 } }");
}

void circle(const MatrixView& points, std::span<double> into) {
  for (Index i = 0; i < points.rows; ++i) {
    into[2 * i] = std::cos(points.values[i]);
    into[2 * i + 1] = std::sin(points.values[i]);
  }
}

void circle_slopes(const MatrixView& points, std::span<double> into) {
  for (Index i = 0; i < points.rows; ++i) {
    into[2 * i] = -std::sin(points.values[i]);
    into[2 * i + 1] = std::cos(points.values[i]);
  }
}

TEST(UserFunction, GivesTheCapacityOfItsFormulaWithOrWithoutAJacobian) {
  const double exact =
      solve(model_of("I(a; y)", "a = { range = [0, 2] }", "y = 'normal([cos(a^2), sin(a^2)], 0.5)'", ""),
            {.tolerance = 1e-4})
          .results[0]
          .lower;
  for (const UserFunction& function : {UserFunction{circle}, UserFunction{circle, circle_slopes}}) {
    const Result found = solve(with_function("f(a^2)").define("f", function)).results[0];
    EXPECT_TRUE(found.converged());
    EXPECT_EQ(found.covers, Covers::kSearch);
    EXPECT_NEAR(found.lower, exact, 3e-3);
  }
}

TEST(UserFunction, EndsTheRunWithThePointAtWhichItThrows) {
  const auto fragile = [](const MatrixView& points, std::span<double> into) {
    if (std::count(points.values, points.values + points.rows, 2.0) > 0) throw std::domain_error("too far");
    circle(points, into);
  };
  EXPECT_THAT([&] { solve(with_function("f(a)").define("f", {fragile})); },
              testing::ThrowsMessage<InputError>(HasSubstr("f failed (too far) at a = 2")));
}

TEST(UserFunction, HasToBeDeclaredAndGiven) {
  EXPECT_THAT([] { solve(with_function("f(a)")); },
              testing::ThrowsMessage<InputError>(HasSubstr("given from Python or C++")));
  EXPECT_THAT([] { with_function("f(a)").define("g", {circle}); },
              testing::ThrowsMessage<InputError>(HasSubstr("declares no function")));
}

}  // namespace
}  // namespace pirp

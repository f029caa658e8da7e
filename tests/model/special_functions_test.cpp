// The special functions, against Boost's.
#include "host/model/laws/special_functions.hpp"

#include <gtest/gtest.h>

#include <boost/math/special_functions/bessel.hpp>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/gamma.hpp>

#include "host/model/laws/family.hpp"

namespace pirp::model {
namespace {

constexpr double kShapes[] = {1e-3, 0.4, 1, 14.9, 15, 700, 3e6};
constexpr double kDeviations[] = {-20, -3, -0.3, 0, 1e-3, 1, 6, 25};

void expect_relative(double found, double truth, double share = 3e-11) {
  EXPECT_NEAR(found, truth, share * std::abs(truth) + 1e-300);
}

TEST(SpecialFunctions, IncompleteGammaKeepsItsDigitsInBothTails) {
  const Tails tails = incomplete_gamma(Expr::variable(0), Expr::variable(1));
  const Function below(tails.below), above(tails.above), slope(derivative(tails.below, Expr::variable(1)));
  for (const double a : kShapes) {
    for (const double z : kDeviations) {
      const std::array at = {a, (a + 1) * std::exp(z / std::sqrt(a + 1))};
      SCOPED_TRACE(::testing::PrintToString(at));
      expect_relative(below(at), boost::math::gamma_p(a, at[1]));
      expect_relative(above(at), boost::math::gamma_q(a, at[1]), a < 0.01 ? 1e-10 : 3e-11);
      expect_relative(slope(at), boost::math::gamma_p_derivative(a, at[1]), 1e-8);
    }
  }
}

TEST(SpecialFunctions, IncompleteBetaKeepsItsDigitsInBothTails) {
  const Expr x = Expr::variable(2);
  const Tails tails = incomplete_beta(Expr::variable(0), Expr::variable(1), x, 1 - x);
  const Function below(tails.below), above(tails.above);
  for (const double a : kShapes) {
    for (const double b : kShapes) {
      for (const double z : kDeviations) {
        const double odds = (a + 1) / (b + 1) * std::exp(z / std::sqrt(std::min(a, b) + 1));
        const std::array at = {a, b, odds / (1 + odds)};
        SCOPED_TRACE(::testing::PrintToString(at));
        expect_relative(below(at), boost::math::ibeta(a, b, at[2]), 1e-10);
        expect_relative(above(at), boost::math::ibetac(a, b, at[2]), 1e-10);
      }
    }
  }
}

TEST(SpecialFunctions, BesselFunctionsHoldOnBothSidesOfTheirSwitch) {
  for (const double x : {0.0, 1e-9, 0.7, 9.0, 16.999, 17.0, 40.0, 600.0}) {
    const double i0 = boost::math::cyl_bessel_i(0, x);
    expect_relative(scaled_bessel_i0(x).value(), i0 * std::exp(-x), 1e-13);
    expect_relative(bessel_ratio(x).value(), boost::math::cyl_bessel_i(1, x) / i0, 1e-13);
  }
}

TEST(SpecialFunctions, LogRisingIsASumOfLogarithms) {
  for (const double a : {0.1, 14.0, 15.0, 1e15})
    expect_relative(log_rising(a, 3).value(), std::log(a * (a + 1) * (a + 2)), 1e-13);
}

/// At xi = 0, the score of xi is z^2 / 2 (1 - exp(-z)) - z.
TEST(ExtremeValues, HaveTheirScoreThroughAShapeOfZero) {
  const Expr shape = Expr::variable(0);
  const Law law = make_law(families::gev(), {0, 1, shape}, Expr::variable(1));
  const Function score(derivative(law.log_density, shape));
  for (const double xi : {-1e-12, 0.0, 1e-300, 1e-12})
    expect_relative(score(std::array{xi, 3.0}), 4.5 * (1 - std::exp(-3)) - 3, 1e-10);
}

TEST(ExtremeValues, HaveAFisherInformationWithoutASeam) {
  const auto information = [](double xi) {
    return families::gev().fisher_information(std::array<Expr, 3>{0, 2, xi}).value_or(FisherMatrix());
  };
  for (const double xi : {-0.1, 0.1}) {
    const FisherMatrix inner = information(xi * (1 - 1e-13)), outer = information(xi * (1 + 1e-13));
    for (int k = 0; k < 9; ++k)
      expect_relative(inner[k / 3][k % 3].value(), outer[k / 3][k % 3].value(), 1e-9);
  }
}

}  // namespace
}  // namespace pirp::model

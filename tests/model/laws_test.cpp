// Each law against SciPy's figures.
#include <gmock/gmock.h>

#include "host/model/quadrature/quadrature.hpp"

namespace pirp::testing {
namespace {

using model::Expr;

struct Known {
  const char* law;
  double point, log_density, below, mean, variance;
};

// From scipy.stats.
const Known kKnown[] = {
    {"bernoulli(0.3)", 1, -1.203972804326, 1, 0.3, 0.21},
    {"binomial(40, 0.3)", 9, -2.466089819674, 0.1959254237771, 12, 8.4},
    {"poisson(7.5)", 4, -2.618441748179, 0.1320618562877, 7.5, 7.5},
    {"neg_binomial(2.5, 0.4)", 3, -2.259952503184, 0.3233070708599, 6.25, 21.875},
    {"categorical(0.2, 0.5, 0.3)", 2, -0.6931471805599, 0.7, 2.1, 0.49},
    {"normal(1, 2)", 0.4, -1.657085713765, 0.382088577811, 1, 4},
    {"lognormal(0.3, 0.6)", 2, -1.315933292196, 0.7438450839955, 1.616074402193, 1.131724903838},
    {"exponential(3)", 0.5, -0.4013877113319, 0.7768698398516, 0.3333333333333, 0.1111111111111},
    {"gamma(0.4, 2)", 0.3, -0.3970352628822, 0.7853504728014, 0.2, 0.1},
    {"gamma(300, 2)", 140, -3.706828942246, 0.1226072826711, 150, 75},
    {"beta(0.5, 3)", 0.2, 0.2938933324511, 0.7334302966199, 0.1428571428571, 0.02721088435374},
    {"chi_square(5)", 3, -1.869632388871, 0.3000141641214, 5, 10},
    {"student_t(7, 1, 2)", -1, -2.181806901629, 0.1753083314101, 1, 5.6},
    {"cauchy(1, 2)", -3, -3.447314978843, 0.1475836176504, NAN, NAN},
    {"double_exponential(1, 2)", -1, -2.38629436112, 0.1839397205857, 1, 8},
    {"uniform(-1, 3)", 0.5, -1.38629436112, 0.375, 1, 1.333333333333},
    {"mixture(0.3, normal(-2, 0.5), 0.7, exponential(1))", 0.5, -0.8566728429243, 0.5754284522057, 0.1,
     2.665},
};

model::Law law_of(const Known& known) {
  return model::StatedLaw({{known.law, "here"}}, {}, "").laws(0, model::kDraw)[0];
}

TEST(Laws, HaveTheRightDensitiesTailsAndMoments) {
  for (const Known& known : kKnown) {
    SCOPED_TRACE(known.law);
    const model::Law law = law_of(known);
    const auto there = [&](const Expr& e) { return substitute(e, {{law.variable, known.point}}).value(); };
    EXPECT_NEAR(there(law.log_density), known.log_density, 1e-11);
    if (law.tails) {
      EXPECT_NEAR(there(law.tails->below), known.below, 1e-12);
      EXPECT_NEAR(there(law.tails->above), 1 - known.below, 1e-12);
    }
    const double mean = law.moment(1).value_or(0).value(), second = law.moment(2).value_or(0).value();
    EXPECT_THAT(mean, ::testing::NanSensitiveDoubleNear(known.mean, 1e-10));
    EXPECT_THAT(second - mean * mean, ::testing::NanSensitiveDoubleNear(known.variance, 1e-10));
  }
}

TEST(Laws, HaveNodesThatHoldAllTheirMass) {
  for (const Known& known : kKnown) {
    model::Law law = law_of(known);
    EXPECT_NEAR(quadrature(law).log_total, 0, 1e-9) << known.law;
    if (!law.discrete) law.breaks.emplace_back(known.point);
    const model::DiscreteMeasure rule = quadrature(law);
    double below = 0;
    for (std::size_t i = 0; i < rule.points.values.size(); ++i)
      below += rule.points.values[i] <= known.point ? rule.weights[i] : 0;
    EXPECT_NEAR(below, known.below, 1e-8) << known.law;
  }
}

TEST(Laws, AreSampledFaithfully) {
  constexpr int kDraws = 10'000;
  std::mt19937_64 random(1);
  for (const Known& known : kKnown) {
    const model::Sampler draw(law_of(known));
    double below = 0;
    for (int i = 0; i < kDraws; ++i) below += draw(random) <= known.point ? 1.0 / kDraws : 0;
    EXPECT_NEAR(below, known.below, 0.02) << known.law;
  }
}

}  // namespace
}  // namespace pirp::testing

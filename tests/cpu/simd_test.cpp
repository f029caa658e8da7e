// The kernels of every instruction set that this CPU has.
#include <gtest/gtest.h>
#include <hwy/detect_targets.h>
#include <hwy/targets.h>

#include "host/simd/kernels.hpp"
#include "pirp/pirp.hpp"
#include "tests/support/reference.hpp"

namespace pirp::testing {
namespace {

template <class Check>
void on_every_target(Check&& check) {
  for (std::int64_t left = hwy::SupportedTargets() & (HWY_AVX3 | HWY_AVX2 | HWY_STATIC_TARGET); left != 0;
       left &= left - 1) {
    hwy::SetSupportedTargetsForTest((left & -left) | HWY_STATIC_TARGET);
    SCOPED_TRACE(simd::kernels().target);
    check();
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Simd, EveryOperationAgreesWithItsScalarDefinitionAtTheEdges) {
  const std::vector<double> values{0,   1,    -1,   0.3,  -0.3,  1e-20,     5e-324,     3e-310, 708, 709.5,
                                   710, -700, -740, -800, 1e300, kInfinity, -kInfinity, NAN,    2.5};
  const auto n = static_cast<int>(values.size());
  on_every_target([&] {
    std::vector<double> scratch(3 * simd::kBlock);
    for (int code = 0; code < kOperations; ++code) {
      for (const double& second : values) {
        const Instruction step{static_cast<Op>(code), 2, 0, 1, 0};
        simd::Operand registers[3] = {{values.data(), false}, {&second, true}};
        simd::kernels().interpret({&step, 1}, registers, scratch.data(), n);
        for (int i = 0; i < n; ++i) {
          const double got = registers[2].values[i], want = apply(step.op, values[i], second, values[i]);
          ASSERT_TRUE(got == want || (std::isnan(got) && std::isnan(want)) ||
                      std::abs(got - want) <= 1e-15 * std::abs(want) + 1e-305)
              << "operation " << code << " on " << values[i] << ", " << second << ": " << got << ", not "
              << want;
        }
      }
    }
  });
}

TEST(Simd, EveryTargetCertifiesDenseAndBandedChannels) {
  const std::vector<Dense> channels{dirichlet(37, 43, 0.3, 1), dirichlet(131, 67, 0.1, 2),
                                    binomial(400, 203)};
  on_every_target([&] {
    for (const Dense& p : channels) {
      const Result result = capacity(p.matrix(), {{.tolerance = 1e-10}}).results[0];
      const Bounds truth = bounds(p, spread(result.prior.rows, result.prior.weights, p.rows));
      EXPECT_NEAR(result.lower, truth.lower, 1e-13);
      EXPECT_LE(truth.upper - truth.lower, 1.01e-10);
      EXPECT_LT(result.sweeps, 100);
    }
  });
}

}  // namespace
}  // namespace pirp::testing

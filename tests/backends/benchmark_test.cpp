#include "pirp/benchmark.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "pirp/error.hpp"

namespace pirp {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

BenchmarkOptions small_on_cpu() {
  BenchmarkOptions options{{.device = Device::kCpu, .threads = 1}};
  options.scale = 1e-3;
  return options;
}

TEST(Bench, TimesAModelAndSaysWhyTheGpuDidNotRun) {
  const Model model = Model::from_text(
      "maximize = 'I(p; t)'\nn = 2\nparameters.p = { range = [0, 1] }\nstatistics.t = 'binomial(n, p)'");
  const Benchmark found = benchmark(model, small_on_cpu());
  ASSERT_EQ(found.cases.size(), 1U);
  EXPECT_EQ(found.cases[0].name, "n = 2");
  EXPECT_NEAR(found.cases[0].cpu.lower, std::log(17.0 / 8), 1e-6);
  EXPECT_GT(found.cases[0].cpu.sweep_bytes_per_second.value_or(0), 0);
  EXPECT_FALSE(found.cases[0].cuda);
  EXPECT_TRUE(found.converged());
  EXPECT_THAT(found.text(), HasSubstr("not run: only the CPU"));
}

TEST(Bench, AnInterruptEndsItAndAScaleThatCannotBeRunIsRefused) {
  const std::atomic<bool> interrupt = true;
  BenchmarkOptions options = small_on_cpu();
  options.interrupt = &interrupt;
  const Benchmark found = benchmark(options);
  EXPECT_EQ(found.cases.size(), 1U);
  EXPECT_FALSE(found.converged());
  for (const double scale : {0.0, 1e9, std::nan("")}) {
    options.scale = scale;
    EXPECT_THROW(benchmark(options), InputError) << scale;
  }
}

TEST(Bench, ASpeedUpIsShownOnlyForFinishedRunsAndDisagreementStandsOut) {
  Benchmark found{{{"cpu", true, "some cores"}, 4e10}, {{"cuda", true, "a card"}, 2e12}};
  found.cases = {{"a case", {6, 1, 1, true, 3e10}, Benchmark::Run{0.5, 1, 1, true, 1.8e12}}};
  EXPECT_THAT(found.text(), ContainsRegex("cuda +0.500 +1800.0 +90% +12.00x +overlap"));
  EXPECT_THAT(found.json(), HasSubstr("\"speed_up\": 12.0"));

  found.cases[0].cpu.converged = found.cases[0].bounds_overlap = false;
  EXPECT_THAT(found.text(), ContainsRegex("90% +- +DISAGREE"));
  EXPECT_THAT(found.json(), Not(HasSubstr("speed_up")));
  EXPECT_FALSE(found.consistent());
}

}  // namespace
}  // namespace pirp

// Whole commands through the CUDA back end, against the CPU.
#include <gmock/gmock.h>

#include "pirp/capacity.hpp"
#include "pirp/model.hpp"
#include "tests/backends/fixture.hpp"

namespace pirp::testing {
namespace {

class OnCuda : public EachBackend {
 protected:
  template <class Command>
  static void expect_as_on_cpu(const Command& command) {
    const bool emulated = GetParam().kind == Target::kEmulated;
    const Variable module("PIRP_CUDA_MODULE", emulated ? "libpirp_emulated_cuda.so" : "");
    const Report expected = command(Options{.device = Device::kCpu}),
                 found = command(Options{.device = Device::kCuda});
    EXPECT_EQ(found.device, emulated ? "cuda-emulated" : "cuda");
    ASSERT_EQ(found.results.size(), expected.results.size());
    for (std::size_t k = 0; k < found.results.size(); ++k) {
      EXPECT_TRUE(found.results[k].converged());
      EXPECT_LE(found.results[k].lower, expected.results[k].upper + 1e-12);
      EXPECT_GE(found.results[k].upper, expected.results[k].lower - 1e-12);
    }
  }
};

TEST_P(OnCuda, ModelsConvergeToTheCpusBounds) {
  for (const auto& [name, n] : {std::pair{"binomial", 20.0}, {"side-information", 8}}) {
    const Model model =
        Model::from_file(PIRP_SOURCE_DIR "/examples/" + std::string(name) + ".toml").set("n", {n});
    expect_as_on_cpu([&](const Options& options) { return converge(model, options); });
  }
  const Model priced = Model::from_file(PIRP_SOURCE_DIR "/examples/gaussian-power.toml").set("P", {2});
  expect_as_on_cpu([&](const Options& options) { return solve(priced, options); });
}

TEST_P(OnCuda, AnEstimatesResamplesGiveTheCpusInterval) {
  const std::vector<double> cells = {41, 7, 2, 5, 30, 15};
  const Matrix counts{{2, 3, cells.data()}};
  std::vector<Estimate> estimates;
  expect_as_on_cpu([&](const Options& options) {
    CapacityOptions of_counts{options};
    of_counts.normalize = true;
    Report report = capacity(counts, of_counts);
    estimates.push_back(report.results[0].estimate.value_or(Estimate{}));
    return report;
  });
  EXPECT_GT(estimates[0].interval[0], 0);
  for (const int end : {0, 1}) EXPECT_NEAR(estimates[1].interval[end], estimates[0].interval[end], 1e-3);
}

/// A logistic regression on a grid of its two coefficients.
Model regression(const std::string& covariate) {
  return Model::from_text(
      "maximize = 'I(b; y)'\n[parameters]\nb = { range = [-1, 1], size = 2, points = 5 }\n"
      "[define]\nx = '" +
      covariate + "'\n[statistics]\ny = 'bernoulli(inv_logit(b[1] + b[2] * x))'");
}

TEST_P(OnCuda, AVectorOfOutputsConvergesToTheCpusBounds) {
  expect_as_on_cpu([](const Options& options) { return solve(regression("[-0.86, -0.3, 0.73]"), options); });
}

TEST_P(OnCuda, RowsThatAreReducedToATableConvergeToTheCpusBounds) {
  // Too many to list, and too varied for the sums of their groups.
  const Model model = regression("[floor(i / 3) - 4 for i in 1:24]");
  expect_as_on_cpu([&](const Options& options) { return solve(model, options); });
}

TEST_P(OnCuda, ASearchFindsTheCapacityOfExactColumns) {
  const Variable module("PIRP_CUDA_MODULE",
                        GetParam().kind == Target::kEmulated ? "libpirp_emulated_cuda.so" : "");
  const Model model = Model::from_text(
      "maximize = 'I(x; y)'\n[parameters]\nx = { range = [-1, 1] }\n[statistics]\ny = 'normal([x, x / 2], "
      "1)'");
  const Report found = solve(model, {.device = Device::kCuda, .columns = Columns::kSampled});
  EXPECT_THAT(found.device, ::testing::StartsWith("cuda"));
  EXPECT_TRUE(found.results[0].converged());
  EXPECT_NEAR(found.results[0].lower, solve(model, {.device = Device::kCpu}).results[0].lower, 2e-3);
}

TEST_P(OnCuda, ABatchOfLargeAndSmallMatricesMeetsTheCpusBounds) {
  const Dense small = dirichlet(5, 7, 1, seed()), tall = dirichlet(130, 12, 0.5, seed());
  const std::vector<Matrix> batch{small.matrix(), tall.matrix(), small.matrix()};
  expect_as_on_cpu([&](const Options& options) { return capacity(batch, {options}); });
}

INSTANTIATE_TEST_SUITE_P(On, OnCuda,
                         ::testing::Values(Target{"emulator1", Target::kEmulated, 1},
                                           Target{"gpu1", Target::kGpu, 1}),
                         [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace pirp::testing

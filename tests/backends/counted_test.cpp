// What would take time on a card, as the emulator counts it.
#ifdef PIRP_EMULATED_CUDA

#include "host/cpu/cpu_backend.hpp"
#include "solvers/discrete.hpp"
#include "solvers/offloaded.hpp"
#include "tests/backends/emulated.hpp"

namespace pirp::testing {
namespace {

using Counted = Emulated;
using emulator::counts;

/// Gives the emulated card this peak in doubles, as a gaming card has them.
void slow_doubles(double flop_per_second) {
  constexpr double kFlopPerCycle = 2 * 2 * emulator::kMultiprocessors;
  emulator::card().floats_per_double = 64;
  emulator::card().clock_kilohertz = static_cast<int>(flop_per_second / kFlopPerCycle / 1e3);
}

TEST_F(Counted, ABandedGridTakesFewWaitsNoPageableCopyAndNoDenseHessian) {
  for (const auto& [n, points] : {std::pair{300, 601}, {12, 16'501}}) {
    const Result on_cpu = solve(binomial_grid(n, points), kOnCpu).results[0];
    counts() = {};
    const Result found = solve(binomial_grid(n, points), kOnCard).results[0];
    EXPECT_TRUE(found.converged());
    EXPECT_NEAR(found.lower, on_cpu.lower, 1e-9);
    EXPECT_LE(counts().waits, 60);
    EXPECT_EQ(counts().pageable_copies, 0);
    // The host forms K within its band, in as many steps as it takes alone.
    EXPECT_EQ(counts().library_flop, 0);
    EXPECT_LE(found.newton_steps, 3 * on_cpu.newton_steps / 2);
    // Vectors cross the bus, and no rows.
    EXPECT_LT(counts().bytes_down, 16 * sizeof(double) * (points + n) + (found.sweeps << 17));
  }
}

TEST_F(Counted, TextbookSweepsRunInBursts) {
  Options options = kOnCard;
  options.method = Method::kBlahutArimoto;
  options.tolerance = 1e-3;
  const Result found = solve(binomial_grid(5, 11), options).results[0];
  EXPECT_TRUE(found.converged());
  EXPECT_LE(counts().waits, found.sweeps + 10);
}

TEST_F(Counted, ADenseWorkingSetOnTheCardTakesNoMoreFlopThanItsHessians) {
  const Dense p = dirichlet(24, 40, 0.3, 1);
  const auto host = cpu::make_backend(1);
  const RowLoader on_host = [&](std::span<const Index> rows) { return host->upload(p.matrix(), {}, rows); };
  const auto channel = offloaded(backend_->upload(p.matrix(), {}, {}), on_host, always);
  const Solution found = solve_rows(*channel, {}, {1e-9}, {});
  EXPECT_EQ(found.verdict.stop(), Stop::kConverged);
  EXPECT_NEAR(found.upper, bounds(p, spread(found.rows, found.weights, p.rows)).upper, 1e-13);
  const double one_step = 24.0 * 24 * (40 + 24.0 / 3);
  EXPECT_GT(counts().library_flop, one_step);
  EXPECT_LT(counts().library_flop, 3 * one_step * static_cast<double>(found.newton_steps));
  EXPECT_EQ(counts().pageable_copies, 0);
}

TEST_F(Counted, AMatrixLargerThanTheCardCrossesTheBusAtMostOnce) {
  const Dense p = dirichlet(220, 500, 0.05, 1);
  const std::size_t matrix_bytes = p.values.size() * sizeof(double);
  emulator::card().memory_bytes = matrix_bytes / 2;
  const Report report = capacity(p.matrix(), {kOnCard});
  const Result& found = report.results[0];
  EXPECT_TRUE(found.converged());
  EXPECT_NEAR(found.upper, bounds(p, spread(found.prior.rows, found.prior.weights, p.rows)).upper, 1e-12);
  EXPECT_GT(found.sweeps, 5);
  // A wait follows each vector that goes up, or each few.
  const std::size_t vectors = counts().waits * sizeof(double) * p.columns;
  EXPECT_GT(counts().bytes_up, matrix_bytes / 4);
  EXPECT_LT(counts().bytes_up, matrix_bytes / 2 + vectors);
}

TEST_F(Counted, BlocksThatShareWideRowsDoNotWaitWhileTheyKeepInStep) {
  const Dense p = dirichlet(12, 1301, 1, 1);
  const auto channel = backend_->upload(p.matrix(), {}, {});
  emulator::set_seed(0);
  std::vector<double> weights(p.rows, 1.0 / 12);
  Ascent ascent{.sweep_limit = 2};
  channel->ascend(weights, ascent, always);
  EXPECT_GT(counts().cooperative_launches, 0);
  EXPECT_EQ(counts().stalls, 0);
  EXPECT_NEAR(ascent.upper, bounds(p, weights).upper, 1e-13);
}

TEST_F(Counted, ABatchGoesInShortLaunchesThatOverlapTheUploads) {
  constexpr double kPeak = 2e6;
  const Dense p = dirichlet(4, 6, 1, 1);
  const std::vector<Matrix> batch(40, p.matrix());
  slow_doubles(kPeak);
  const Report report = capacity(batch, {kOnCard});
  EXPECT_TRUE(std::ranges::all_of(report.results, &Result::converged));
  EXPECT_GT(counts().launches, 4);
  EXPECT_LT(counts().most_flop_in_launch, 0.1 * kPeak);
  EXPECT_GE(counts().overlapped_uploads, counts().launches - 1);
  EXPECT_EQ(counts().waits, counts().launches + 2);  // And one to close each stream.
  EXPECT_EQ(counts().pageable_copies, 0);
}

TEST_F(Counted, ABatchCanBeCalledOffBetweenLaunches) {
  const Dense p = dirichlet(4, 6, 1, 1);
  const std::vector<MatrixView> batch(40, p.matrix());
  std::vector<SmallSolution> found(batch.size());
  std::vector<double> weights(4 * batch.size());
  slow_doubles(2e6);
  make_backend({"", Target::kEmulated, 1}, why_not_)->solve_small(batch, 1e-6, found, weights, [](Index) {
    return false;
  });
  EXPECT_EQ(counts().launches, 2);
  EXPECT_TRUE(found.front().converged);
  EXPECT_FALSE(found.back().converged);
}

TEST_F(Counted, BuildingOnASlowCardIsCutIntoShortLaunches) {
  constexpr double kPeak = 1e6;
  const Result whole = solve(binomial_grid(40, 301), kOnCard).results[0];
  EXPECT_GT(counts().most_flop_in_launch, 0.1 * kPeak);
  slow_doubles(kPeak);
  counts() = {};
  const Result cut = solve(binomial_grid(40, 301), kOnCard).results[0];
  EXPECT_LT(counts().most_flop_in_launch, 0.1 * kPeak);
  EXPECT_EQ(cut.prior.weights, whole.prior.weights);
}

}  // namespace
}  // namespace pirp::testing

#endif

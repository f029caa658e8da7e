// What only the emulator can show: a GPU that is full, and that the emulator finds faults.
#ifdef PIRP_EMULATED_CUDA

#include <cuda_pipeline_primitives.h>

#include "cuda/launch.cuh"
#include "host/cpu/cpu_backend.hpp"
#include "solvers/discrete.hpp"
#include "solvers/offloaded.hpp"
#include "tests/backends/emulated.hpp"

namespace pirp::testing {
namespace {

TEST_F(Emulated, AFullGpuLeadsToTilesAndLeaksNothing) {
  const Dense p = dirichlet(40, 700, 0.2, 1);
  emulator::card().memory_bytes = 150 << 10;
  EXPECT_THROW(backend_->upload(p.matrix(), {}, {}), std::bad_alloc);
  {
    const RowLoader load = [&](std::span<const Index> rows) {
      return backend_->upload(p.matrix(), {}, rows);
    };
    const auto host = cpu::make_backend(1);
    const RowLoader on_host = [&](std::span<const Index> rows) { return host->upload(p.matrix(), {}, rows); };
    const auto no_limit = [] { return Index{1} << 30; };
    const auto channel = offloaded(open_channel(p.rows, load, 1e9, no_limit, 1 << 30), on_host,
                                   [](const Shape&, Index) { return false; });
    const Solution found = solve_rows(*channel, {}, {1e-3}, {});
    EXPECT_EQ(found.verdict.stop(), Stop::kConverged);
    EXPECT_NEAR(found.upper, bounds(p, spread(found.rows, found.weights, p.rows)).upper, 1e-12);
  }
  EXPECT_EQ(backend_->free_bytes(), 150 << 10);
}

TEST_F(Emulated, WhatAChannelSaysItHoldsIsEnoughToSweepIt) {
  // Every cell is a run of its own, so the index of runs is far larger than the cells.
  const Dense p = dirichlet(200, 30, 1, 1);
  std::vector<Index> row_starts{0}, column_of;
  for (Index cell = 0; cell < p.rows * p.columns; ++cell) column_of.push_back(2 * (cell % p.columns));
  while (std::ssize(row_starts) <= p.rows) row_starts.push_back(row_starts.back() + p.columns);
  const auto channel =
      backend_->upload({p.rows, 60, p.values.data(), row_starts.data(), column_of.data()}, {}, {});
  emulator::card().memory_bytes = channel->shape().bytes;
  std::vector<double> weights(p.rows, 1.0 / 200);
  Ascent ascent{.sweep_limit = 1};
  channel->ascend(weights, ascent, always);
  EXPECT_NEAR(ascent.upper, bounds(p, weights).upper, 1e-12);
}

TEST_F(Emulated, AWideRowIsReadInOnePassWhateverTheOrderOfBlocks) {
  const Dense p = dirichlet(9, 1301, 1, 1);
  const auto channel = backend_->upload(p.matrix(), {}, {});
  std::vector<std::vector<double>> priors;
  for (const unsigned seed : {0, 5, 6}) {
    emulator::set_seed(seed);
    emulator::counts() = {};
    Ascent ascent{.sweep_limit = 3};
    channel->ascend(priors.emplace_back(p.rows, 1.0 / 9), ascent, always);
    EXPECT_EQ(emulator::counts().cooperative_launches, 1 + 3);
    EXPECT_EQ(priors.back(), priors.front());
  }
}

TEST_F(Emulated, AMatrixLargerThanTheStagingAreaArrivesWhole) {
  Dense p{3, 1'500'001};
  std::iota(p.values.begin(), p.values.end(), 1);
  const auto channel = backend_->upload(p.matrix(), {}, {});
  std::vector<double> cells(p.values.size());
  channel->read(0, p.rows, cells);
  EXPECT_TRUE(all_near(cells, p.normalize().values, 0, 1e-14));
}

TEST_F(Emulated, ABatchIsOneLaunchOrAsFewAsMemoryAllows) {
  const Dense p = dirichlet(3, 200, 1, 1);
  const std::vector<MatrixView> batch(6, p.matrix());
  std::vector<std::vector<double>> priors;
  for (const auto& [memory, launches] : {std::pair{1 << 20, 1}, {40 << 10, 3}}) {
    std::vector<SmallSolution> found(batch.size());
    emulator::card().memory_bytes = memory;
    emulator::counts() = {};
    backend_->solve_small(batch, 1e-6, found, priors.emplace_back(18), always);
    EXPECT_EQ(emulator::counts().launches, launches);
    EXPECT_TRUE(found.back().converged);
  }
  EXPECT_EQ(priors[0], priors[1]);
}

TEST_F(Emulated, BadLaunchSettingsAreRefusedByName) {
  for (const char* settings : {"256", "100,8,4,2", "256,9,4,2", "256,8,1,2", "256,8,4,2x"}) {
    const auto start = [&] { make_backend({"", Target::kEmulated, 1, settings}, why_not_); };
    EXPECT_THAT(start, ::testing::ThrowsMessage<InputError>(::testing::HasSubstr("PIRP_CUDA_SWEEP")))
        << settings;
  }
}

double sum_of_threads(const std::function<double(double*)>& kernel) {
  double sum = 0;
  emulator::run(1, 64, 64 * sizeof(double2), false,
                [&] { sum += kernel(static_cast<double*>(dynamic_shared())); });
  return sum;
}

TEST(TheEmulator, ShowsAMissingBarrier) {
  for (const bool waits : {true, false}) {
    const double sum = sum_of_threads([&](double* shared) {
      shared[threadIdx.x] = 1;
      if (waits) __syncthreads();
      return shared[63 - threadIdx.x];
    });
    EXPECT_EQ(sum == 64, waits);
  }
}

TEST(TheEmulator, ShowsACopyThatIsReadBeforeItIsWaitedFor) {
  const double2 ones{1, 1};
  for (const int groups_left : {0, 1}) {
    const double sum = sum_of_threads([&](double* shared) {
      __pipeline_memcpy_async(shared + 2 * threadIdx.x, &ones, sizeof ones);
      __pipeline_commit();
      __pipeline_wait_prior(groups_left);
      const double seen = shared[2 * threadIdx.x];
      __pipeline_wait_prior(0);
      return seen;
    });
    EXPECT_EQ(sum == 64, groups_left == 0);
  }
}

TEST_F(Emulated, AChannelKnowsItsBandAsTheHostDoes) {
  Dense p{1200, 300};
  for (Index i = 0; i < p.rows; ++i) std::fill_n(&p(i, i / 10 * 2), 8, 1.0 / 8);
  // Ten rows share a start, and reach the starts of the next thirty.
  EXPECT_EQ(backend_->upload(p.matrix(), {}, {})->shape().band, 39);
}

TEST(TheEmulatorDeathTest, StopsAtDivergentBarriersAndAtWaitsThatMayNeverEnd) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto diverge = [] {
    if (threadIdx.x < 40) __syncthreads();
  };
  EXPECT_DEATH(emulator::run(1, 64, 0, false, diverge), "different barriers");
  EXPECT_DEATH(emulator::run(2, 32, 0, false, [] { __nanosleep(1); }), "need not be resident");
}

}  // namespace
}  // namespace pirp::testing

#endif

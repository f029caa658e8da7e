#include "host/devices/cost_model.hpp"

#include <gtest/gtest.h>

namespace pirp {
namespace {

// Memory, bandwidth and double-precision flop, from NVIDIA's data sheets.
constexpr cuda::Card kH100{Index{80} << 30, 3.35e12, 3.4e13}, kRtx3060{Index{12} << 30, 3.6e11, 2e11};
constexpr Host kOneCore{1}, kSixteenCores{16};

Workload matrices(Index count, Index cells, Method method = Method::kAuto) {
  return {count * cells, 8 * count * cells, count, method};
}

bool pays(const Workload& workload, const Host& host, const cuda::Card& card = kH100,
          CardState state = CardState::kDescribed) {
  return card_pays_off(workload, host, card, state);
}

TEST(CostModel, SmallProblemsStayOnTheCpuEvenWhenCudaHasStarted) {
  for (const Index cells : {4, 64 * 64, 100'000}) {
    EXPECT_FALSE(pays(matrices(1, cells), kOneCore, kH100, CardState::kStarted)) << cells;
    EXPECT_FALSE(worth_asking_for_card({.cells = cells}, kOneCore, CardState::kStarted)) << cells;
  }
  EXPECT_FALSE(pays(matrices(1000, 100'000), kOneCore, kH100, CardState::kStarted));
}

TEST(CostModel, LargeProblemsGoToTheGpu) {
  EXPECT_TRUE(pays({.cells = 5'000'000'000}, kSixteenCores));
  EXPECT_TRUE(pays(matrices(1, 100'000'000, Method::kBlahutArimoto), kSixteenCores));
  EXPECT_TRUE(pays(matrices(100'000, 64 * 64), Host{2}));
}

TEST(CostModel, StartUpAndTransferCountAgainstTheGpu) {
  EXPECT_FALSE(pays({.cells = 20'000'000}, kOneCore));
  EXPECT_TRUE(pays({.cells = 20'000'000}, kOneCore, kH100, CardState::kStarted));
  EXPECT_TRUE(pays({.cells = 100'000'000}, kSixteenCores, kH100, CardState::kStarted));
  EXPECT_FALSE(
      pays({.cells = 100'000'000, .upload_bytes = 3'200'000'000}, kSixteenCores, kH100, CardState::kStarted));
}

TEST(CostModel, ACardIsNotEvenLookedAtWhereANoWouldCostOverATenth) {
  const Workload second_and_a_half{.cells = 190'000'000};
  EXPECT_TRUE(pays(second_and_a_half, kOneCore, kH100, CardState::kUnseen));
  EXPECT_FALSE(worth_asking_for_card(second_and_a_half, kOneCore, CardState::kUnseen));
  EXPECT_TRUE(worth_asking_for_card(second_and_a_half, kOneCore, CardState::kDescribed));
}

TEST(CostModel, SlowDoublesLoseArithmeticAndStillWinSweeps) {
  for (const Workload& arithmetic :
       {Workload{.cells = 1'000'000'000, .work_per_cell = 50}, matrices(1'000'000, 64 * 64)}) {
    EXPECT_TRUE(pays(arithmetic, kSixteenCores, kH100));
    EXPECT_FALSE(pays(arithmetic, kSixteenCores, kRtx3060));
  }
  EXPECT_TRUE(pays(matrices(1, 100'000'000, Method::kBlahutArimoto), Host{2}, kRtx3060));
}

TEST(CostModel, LittleMemoryOrLittleBandwidthLoses) {
  const Workload large = matrices(1, 5'000'000'000, Method::kBlahutArimoto);
  cuda::Card small = kH100, narrow = kH100;
  small.memory_bytes = Index{8} << 30;
  narrow.bytes_per_second = 2e11;
  EXPECT_TRUE(pays(large, kSixteenCores, kH100));
  EXPECT_FALSE(pays(large, kSixteenCores, small));
  EXPECT_FALSE(pays(large, kSixteenCores, narrow));
}

TEST(CostModel, NewtonLeavesTheHostOnlyForLargeDenseSets) {
  const Shape dense{.rows = 100'000, .columns = 8000, .cells = 800'000'000};
  const Shape banded{.rows = 100'000, .columns = 1'000'000, .cells = 700'000'000};
  EXPECT_TRUE(newton_pays_off(dense, 5000, kSixteenCores, kH100));
  EXPECT_FALSE(newton_pays_off(dense, 300, kSixteenCores, kH100));
  EXPECT_FALSE(newton_pays_off(banded, 5000, kOneCore, kH100));
  EXPECT_FALSE(newton_pays_off(dense, 5000, kSixteenCores, {100 << 20, 3e12, 3e13}));
}

}  // namespace
}  // namespace pirp

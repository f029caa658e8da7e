#include "host/run/devices.hpp"

#include <gtest/gtest.h>

#include "pirp/error.hpp"

namespace pirp {
namespace {

Workload matrices(Index count, Index cells, Method method = Method::kAuto) {
  return {count * cells, 8 * count * cells, count, method};
}

TEST(Devices, SmallProblemsStayOnTheCpuEvenWhenCudaHasStarted) {
  for (const Index cells : {4, 64 * 64, 1'000'000}) {
    EXPECT_FALSE(gpu_pays_off(matrices(1, cells), 1, true)) << cells;
    EXPECT_FALSE(gpu_pays_off({.cells = cells}, 1, true)) << cells;
  }
  EXPECT_FALSE(gpu_pays_off(matrices(1000, 1'000'000), 1, true));
  EXPECT_EQ(choose_backend(Device::kAuto, 0, matrices(1, 4))->name(), "cpu");
}

TEST(Devices, LargeProblemsGoToTheGpu) {
  EXPECT_TRUE(gpu_pays_off({.cells = 10'000'000'000}, 16, false));
  EXPECT_TRUE(gpu_pays_off(matrices(1, 100'000'000, Method::kBlahutArimoto), 16, false));
  EXPECT_TRUE(gpu_pays_off(matrices(100'000, 64 * 64), 2, false));
}

TEST(Devices, StartUpAndTransferCountAgainstTheGpu) {
  EXPECT_FALSE(gpu_pays_off({.cells = 20'000'000}, 1, false));
  EXPECT_TRUE(gpu_pays_off({.cells = 20'000'000}, 1, true));
  EXPECT_TRUE(gpu_pays_off({.cells = 100'000'000}, 16, true));
  EXPECT_FALSE(gpu_pays_off({.cells = 100'000'000, .upload_bytes = 3'200'000'000}, 16, true));
}

TEST(Devices, WithoutAGpuAutoFallsBackAndCudaSaysWhy) {
  const std::vector<DeviceStatus> found = devices();
  ASSERT_EQ(found.size(), 2U);
  EXPECT_TRUE(found[0].available);
  EXPECT_EQ(choose_backend(Device::kAuto, 1, {.cells = Index{1} << 40})->name(),
            found[1].available ? "cuda" : "cpu");
  try {
    EXPECT_EQ(choose_backend(Device::kCuda, 1, {})->name(), "cuda");
  } catch (const InputError& error) {
    EXPECT_FALSE(found[1].available);
    EXPECT_NE(std::string(error.what()).find(found[1].detail), std::string::npos);
  }
}

}  // namespace
}  // namespace pirp

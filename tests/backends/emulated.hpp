// A fixture that gives each test a fresh emulated card.
#pragma once

#include <gmock/gmock.h>

#include "pirp/capacity.hpp"
#include "pirp/error.hpp"
#include "pirp/model.hpp"
#include "tests/backends/fixture.hpp"
#include "tests/emulator/emulator.hpp"

namespace pirp::testing {

class Emulated : public ::testing::Test {
 protected:
  void SetUp() override { emulator::counts() = {}; }
  void TearDown() override {
    emulator::card() = {};
    emulator::fault() = {};
  }

  static Model binomial_grid(Index n, Index points) {
    return Model::from_text("maximize = 'I(p; t)'\nstatistics.t = 'binomial(" + std::to_string(n) +
                            ", p)'\nparameters.p = { range = [0, 1], points = " + std::to_string(points) +
                            " }");
  }

  static inline const Options kOnCard{.device = Device::kCuda, .threads = 1};
  static inline const Options kOnCpu{.device = Device::kCpu, .threads = 1};

  /// The commands load the very library that this program is linked with.
  Variable module_{"PIRP_CUDA_MODULE", "libpirp_emulated_cuda.so"};
  std::string why_not_;
  std::unique_ptr<Backend> backend_ = make_backend({"", Target::kEmulated, 4, "32,8,3,1"}, why_not_);
};

}  // namespace pirp::testing

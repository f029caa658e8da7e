// One suite for every back end: the CPU, CUDA on the emulator under several seeds, and CUDA on a real GPU.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

#include "common/backend.hpp"
#include "tests/support/reference.hpp"

namespace pirp::testing {

/// An environment variable, set for as long as this lives.
class Variable {
 public:
  Variable(const char* name, const char* value) : name_(name) { setenv(name, value, 1); }
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;
  ~Variable() { unsetenv(name_); }

 private:
  const char* name_;
};

struct Target {
  enum Kind { kCpu, kEmulated, kGpu };
  std::string name;
  Kind kind;
  unsigned seed;                ///< Of the channels, and of the emulator's order of threads.
  const char* sweep = nullptr;  ///< PIRP_CUDA_SWEEP. Small blocks make modest rows wide.
};

class EachBackend : public ::testing::TestWithParam<Target> {
 protected:
  void SetUp() override;
  [[nodiscard]] static unsigned seed() { return GetParam().seed; }

  /// Positive and far from even, with a sum of 1.
  static std::vector<double> some_prior(Index rows) { return dirichlet(1, rows, 2, seed() + 100).values; }

  /// Checks the channel's cells, mixture, scores and sweeps against the definitions.
  static void expect_channel(Channel& channel, const Dense& truth,
                             const std::vector<std::int32_t>& groups = {});

  std::unique_ptr<Backend> backend_;
};

/// Null, with the reason, where there is no such card. One that is there and fails is an exception.
std::unique_ptr<Backend> make_backend(const Target& target, std::string& why_not);

/// Fails once, at the first place where they differ by more than absolute + relative * |expected|.
template <class Found, class Expected>
::testing::AssertionResult all_near(const Found& found, const Expected& expected, double absolute,
                                    double relative = 0) {
  if (found.size() != expected.size()) {
    return ::testing::AssertionFailure() << found.size() << " numbers, not " << expected.size();
  }
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (std::abs(found[i] - expected[i]) <= absolute + relative * std::abs(expected[i])) continue;
    return ::testing::AssertionFailure() << "number " << i << " is " << found[i] << ", not " << expected[i];
  }
  return ::testing::AssertionSuccess();
}

inline constexpr auto always = [](auto... /*progress*/) { return true; };

}  // namespace pirp::testing

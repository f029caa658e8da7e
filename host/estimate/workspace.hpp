// What a command lends to an estimate.
#pragma once

#include <functional>
#include <random>
#include <span>
#include <vector>

#include "common/run_context.hpp"
#include "pirp/report.hpp"

namespace pirp::estimate {

using Random = std::mt19937_64;

/// Each has random numbers of its own, so that a change in one leaves the others as they were.
enum class Purpose : std::uint64_t { kFolds, kResamples, kShuffles, kTraining, kHalves };

/// Of Workspace::solve. It is below the standard error of 10^8 observations.
inline constexpr double kSolverTolerance = 1e-5;

/// The data pass a limit of the estimator. `cause` completes "there is no estimate, since".
struct TooLarge {
  std::string cause;
};

struct Workspace {
  const RunContext& context;
  /// Solves a batch under the user's budgets: a result for each channel and budget, the budget varying
  /// fastest. Rows need not sum to 1. `groups` has each column's stratum, or is empty. Throws Stopped.
  std::function<std::vector<Result>(std::span<const Matrix>, const std::vector<Index>& groups)> solve;
  Index budgets = 1;
  std::uint64_t seed = 0;
  double memory_bytes = 0;

  [[nodiscard]] Random random(Purpose purpose, Index stream = 0) const {
    constexpr std::uint64_t kSpreader = 0x9E3779B97F4A7C15;  // Keeps the streams of near seeds apart.
    return Random(seed * kSpreader + (static_cast<std::uint64_t>(purpose) << 32) + stream);
  }

  void require_memory(double bytes) const {
    if (bytes > memory_bytes)
      throw TooLarge{"it needs " + std::to_string(std::lround(bytes / (1 << 20) + 0.5)) + "M of memory"};
  }
};

}  // namespace pirp::estimate

// A batch of small channels, each of which a back end solves whole.
#pragma once

#include <optional>

#include "solvers/gate.hpp"

namespace pirp {

/// Whether Backend::solve_small takes it.
bool is_small(const MatrixView& matrix);

struct SmallOutcome {
  std::optional<Solution> solution;  ///< Absent unless it converged.
  double worst_sum = 0;              ///< As in SmallSolution.
};

/// Solves the channels on `backend`, and shows each to `take` with its place in the list. If that is not
/// `host`, the host first checks a sample of them, and throws BackendError if it disagrees.
void solve_small_batch(Backend& backend, Backend& host, std::span<const MatrixView> channels,
                       double tolerance, const RunContext& context,
                       const std::function<void(Index, SmallOutcome)>& take);

}  // namespace pirp

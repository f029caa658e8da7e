// What the solvers take and give.
#pragma once

#include "common/backend.hpp"
#include "common/run_context.hpp"
#include "host/numerics/domain.hpp"
#include "pirp/report.hpp"

namespace pirp {

struct Goal {
  double tolerance = 1e-6;
  Method method = Method::kAuto;
};

struct Bounds {
  double lower, upper;
};

/// How a computation ended. Anyone may record a shortfall, but only a CertificateGate can make a verdict that
/// says "converged".
class Verdict {
 public:
  Verdict(Shortfall shortfall = Shortfall::kStalled) : shortfall_(shortfall) {}

  [[nodiscard]] bool converged() const { return !shortfall_; }
  /// As a report gives it.
  [[nodiscard]] Stop stop() const;

 private:
  friend class CertificateGate;
  explicit Verdict(std::nullopt_t) {}

  std::optional<Shortfall> shortfall_;
};

struct Solution {
  std::vector<Index> rows;  ///< Ascending. Empty on a continuum.
  Table points;             ///< The atoms in lexicographic order, where rows have parameter values.
  std::vector<double> weights;
  std::vector<double> mean_costs, multipliers;  ///< One per constraint. A multiplier may be infinite.
  double lower = 0, upper = kInfinity;
  Verdict verdict;
  bool is_scanned = true;  ///< False where a continuum was too large, or the time too short, to be scanned.
  Index sweeps = 0, newton_steps = 0;
};

/// Fills in the bounds, the verdict, the counts, the weights and the constraints.
Result to_result(const Solution& solution, const std::vector<double>& budgets);

/// Of a problem that was stopped before its first bounds: no prior, 0 and infinity.
Result unsolved_result(Shortfall reason);

}  // namespace pirp

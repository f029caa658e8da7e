#include "solvers/control.hpp"

namespace pirp {

bool Ledger::offer(Solution found) {
  if (!(found.upper - found.lower < kInfinity)) return false;
  const bool met = rule.met(found.lower, found.upper);
  if (converged_ && !met) return false;
  // A converged prior keeps its own upper bound, so that anyone can recompute the gap from it alone.
  if (!met) {
    if (found.upper >= best_.upper) found.multipliers = best_.multipliers;
    best_.multipliers = found.multipliers;
    best_.upper = found.upper = smaller(found.upper, best_.upper);
  }
  if (met || best_.weights.empty() || found.lower >= best_.lower) {
    best_ = std::move(found);
    if (control.on_improvement) control.on_improvement(best_);
  }
  converged_ = met;
  report(best_.lower, best_.upper);
  return met;
}

void Ledger::report(double lower, double upper) const {
  if (control.on_progress) control.on_progress({lower, upper, sweeps, control.seconds()});
}

Solution Ledger::close() {
  settle_bounds(best_.lower, best_.upper);
  best_.sweeps = sweeps;
  best_.newton_steps = newton_steps;
  best_.stop = converged_ ? Stop::kConverged : control.stopped() ? control.stop_reason() : Stop::kStalled;
  return std::move(best_);
}

void settle_bounds(double& lower, double& upper) {
  lower = larger(0.0, lower);
  upper = larger(lower, upper) + kNegligibleInformation;
}

}  // namespace pirp

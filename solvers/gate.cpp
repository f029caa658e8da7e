#include "solvers/gate.hpp"

#include <fmt/format.h>

#include <numeric>

#include "pirp/error.hpp"
#include "solvers/audit.hpp"

namespace pirp {

bool CertificateGate::offer(const char* step, Solution found) {
  if (step != nullptr) context.trace(step, found.lower, found.upper, std::ssize(found.weights));
  if (!(found.upper - found.lower < kInfinity)) return false;
  require_order(found, found.upper);
  if (audit && sweeps >= next_audit_) {
    next_audit_ = kAuditSpacing * sweeps;
    confirm(found);
  }
  // A continuum's upper bound is what a search found, and a later prior may refute it. A card's may not be.
  if (audit) require_order(found, best_.upper);
  if (cross(found, best_.upper)) {
    best_.upper = kInfinity;
    converged_ = false;
  }

  const bool met = rule.met(found.lower, found.upper);
  if (converged_ && !met) return false;
  // A converged prior keeps its own upper bound, so that anyone can recompute the gap from it alone.
  if (!met) {
    if (audit && found.upper < best_.upper) bounding_ = found;
    if (found.upper >= best_.upper) found.multipliers = best_.multipliers;
    best_.multipliers = found.multipliers;
    best_.upper = found.upper = smaller(found.upper, best_.upper);
  }
  if (met || best_.weights.empty() || found.lower >= best_.lower) {
    best_ = std::move(found);
    if (context.on_improvement) context.on_improvement(best_);
  }
  converged_ = met;
  report(best_.lower, best_.upper);
  return met;
}

/// Each bound is off by the rounding of R. The lower one is also a sum over the atoms, and a budget that is
/// kept only to within rounding moves the upper one by that times its multiplier.
bool CertificateGate::cross(const Solution& prior, double upper) const {
  constexpr double kSafety = 16;
  const double summing = kEpsilon * static_cast<double>(prior.weights.size()) * std::abs(prior.lower);
  const double leverage = std::accumulate(prior.multipliers.begin(), prior.multipliers.end(), 1.0);
  return prior.lower - upper > kSafety * (rule.rounding * leverage + summing) + (audit ? kAgreement : 0);
}

void CertificateGate::require_order(const Solution& prior, double upper) const {
  if (!cross(prior, upper)) return;
  throw BackendError(
      fmt::format("the bounds cross: the lower is {} and the upper is {}", prior.lower, upper));
}

/// Replaces a prior's own bounds by the host's.
void CertificateGate::confirm(Solution& prior) const {
  const Bounds checked = audit(prior);
  require_agreement("the lower bound", prior.lower, checked.lower);
  require_agreement("the upper bound", prior.upper, checked.upper);
  prior.lower = checked.lower;
  prior.upper = checked.upper;
}

void CertificateGate::report(double lower, double upper) const {
  if (context.on_progress) context.on_progress({lower, upper, sweeps, context.seconds()});
}

Solution CertificateGate::close() {
  if (best_.weights.empty()) throw BackendError("no prior had finite bounds");
  if (audit && converged_) {
    confirm(best_);
    converged_ = rule.met(best_.lower, best_.upper);
  } else if (audit) {
    confirm(bounding_);
    const bool same = bounding_.rows == best_.rows && bounding_.weights == best_.weights;
    const double lower = same ? bounding_.lower : audit(best_).lower;
    require_agreement("the lower bound", std::exchange(best_.lower, lower), lower);
    best_.upper = bounding_.upper;
  }
  audit = nullptr;  // The bounds are now the host's, and get no allowance.
  require_order(best_, best_.upper);

  // As they are printed: in order despite rounding, and widened by what storage dropped.
  best_.lower = larger(0.0, best_.lower);
  best_.upper = larger(best_.lower, best_.upper) + kNegligibleInformation;
  best_.sweeps = sweeps;
  best_.newton_steps = newton_steps;
  best_.verdict = converged_ ? Verdict(std::nullopt) : context.stop_reason().value_or(Shortfall::kStalled);
  return std::move(best_);
}

Verdict CertificateGate::judge(const char* step, const Solution& prior, const StopRule& rule,
                               const RunContext& context) {
  CertificateGate gate(rule, context);
  gate.offer(step, prior);
  return gate.close().verdict;
}

Verdict CertificateGate::judge(double error, double allowed) {
  return error <= allowed ? Verdict(std::nullopt) : Shortfall::kDiscretization;
}

}  // namespace pirp

// The one way to a converged result.
//
// Methods offer priors with their bounds. The gate keeps the best, and alone can make a Verdict that says
// "converged". So a method that fails can cost time, but not truth.
#pragma once

#include "solvers/problem.hpp"

namespace pirp {

class CertificateGate {
 public:
  CertificateGate(const StopRule& rule, const RunContext& context) : rule(rule), context(context) {}

  StopRule rule;
  const RunContext& context;
  Index sweeps = 0, newton_steps = 0;
  /// Set where the offers come from a card. It gives a prior's bounds as the host finds them, and those are
  /// what close() returns.
  std::function<Bounds(const Solution&)> audit;

  /// Takes a feasible prior with its own bounds. True if they meet the rule. Throws BackendError if they
  /// cross by more than rounding. `step` names the method, for the trace, or is null to leave no line there.
  bool offer(const char* step, Solution found);
  void report(double lower, double upper) const;
  [[nodiscard]] bool converged() const { return converged_; }
  /// There is an answer to give, and no more work is wanted.
  [[nodiscard]] bool finished() const { return converged_ || (!best_.weights.empty() && context.stopped()); }
  [[nodiscard]] const Solution& best() const { return best_; }
  [[nodiscard]] double gap() const { return best_.upper - best_.lower; }
  /// Throws BackendError if there is no prior, or if its audit fails.
  [[nodiscard]] Solution close();

  /// The verdict on one prior, whose bounds are the host's.
  static Verdict judge(const char* step, const Solution& prior, const StopRule& rule,
                       const RunContext& context);
  /// The verdict on a number that has an estimate of its error in place of bounds.
  static Verdict judge(double error, double allowed);

 private:
  /// An audit costs the host a few passes over the support, so it is rare until the end.
  static constexpr Index kFirstAuditAt = 1000, kAuditSpacing = 4;

  [[nodiscard]] bool cross(const Solution& prior, double upper) const;
  void require_order(const Solution& prior, double upper) const;
  void confirm(Solution& prior) const;

  Solution best_;
  Solution bounding_;  ///< Under an audit, the prior that an unconverged upper bound came from.
  Index next_audit_ = kFirstAuditAt;
  bool converged_ = false;
};

}  // namespace pirp

#pragma once

#include <chrono>

#include "solvers/problem.hpp"

namespace pirp {

/// The caller's hold on a running solve.
struct Control {
  using Clock = std::chrono::steady_clock;

  Clock::time_point started = Clock::now();
  double time_limit_seconds = kInfinity;
  const std::atomic<bool>* interrupt = nullptr;
  std::function<void(const Progress&)> on_progress;
  /// Told of the best prior so far, whenever it changes.
  std::function<void(const Solution&)> on_improvement;
  bool saves_progress = false;  ///< So even a long run of sweeps should offer its prior now and then.

  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(Clock::now() - started).count();
  }
  /// Why work should end now, or kConverged if it need not.
  [[nodiscard]] Stop stop_reason() const {
    if (interrupt != nullptr && interrupt->load()) return Stop::kInterrupted;
    return time_limit_seconds < kInfinity && seconds() > time_limit_seconds ? Stop::kTimeLimit
                                                                            : Stop::kConverged;
  }
  [[nodiscard]] bool stopped() const { return stop_reason() != Stop::kConverged; }
  /// For a solve that only serves another: its bounds are not the problem's.
  [[nodiscard]] Control silent() const { return {started, time_limit_seconds, interrupt}; }
};

struct Goal {
  double tolerance = 1e-6;
  Method method = Method::kAuto;
};

/// Keeps the best certified prior of a solve. Every way to stop goes through here.
class Ledger {
 public:
  Ledger(const StopRule& rule, const Control& control) : rule(rule), control(control) {}

  StopRule rule;
  const Control& control;
  Index sweeps = 0, newton_steps = 0;
  /// Set where the offers come from a card. It gives a prior's bounds as the host finds them, and those are
  /// what close() returns.
  std::function<Bounds(const Solution&)> audit;

  /// Takes a feasible prior with its own bounds. True if they meet the rule. Throws BackendError if they
  /// cross by more than rounding.
  bool offer(Solution found);
  void report(double lower, double upper) const;
  [[nodiscard]] bool converged() const { return converged_; }
  /// There is an answer to give, and no more work is wanted.
  [[nodiscard]] bool finished() const { return converged_ || (!best_.weights.empty() && control.stopped()); }
  [[nodiscard]] const Solution& best() const { return best_; }
  [[nodiscard]] double gap() const { return best_.upper - best_.lower; }
  /// Throws BackendError if there is no prior, or if its audit fails.
  [[nodiscard]] Solution close();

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

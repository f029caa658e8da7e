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

  /// Takes a feasible prior with its own bounds. True if they meet the rule.
  bool offer(Solution found);
  void report(double lower, double upper) const;
  [[nodiscard]] bool converged() const { return converged_; }
  /// There is an answer to give, and no more work is wanted.
  [[nodiscard]] bool finished() const { return converged_ || (!best_.weights.empty() && control.stopped()); }
  [[nodiscard]] const Solution& best() const { return best_; }
  [[nodiscard]] double gap() const { return best_.upper - best_.lower; }
  [[nodiscard]] Solution close();

 private:
  Solution best_;
  bool converged_ = false;
};

/// The bounds as they are printed: widened by what storage dropped, and in order despite rounding.
void settle_bounds(double& lower, double& upper);

}  // namespace pirp

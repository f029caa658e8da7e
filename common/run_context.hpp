// What one command lends to all the work that it starts: the deadline, the interrupt, the back ends with
// their memory budget, and where progress goes. Everything that loops receives it.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <optional>

#include "common/portable.hpp"
#include "pirp/options.hpp"

namespace pirp {

class BackendPool;
class Channel;
class PriorStore;
struct Solution;

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// Why work ended before its tolerance. Convergence is not among these: only a CertificateGate declares it.
enum class Shortfall { kTimeLimit, kInterrupted, kStalled, kDiscretization };

/// Thrown by RunContext::throw_if_stopped(). It is no error, and so no std::exception.
struct Stopped {
  Shortfall reason;
};

/// A batch's members are dealt out to the ranks in turn.
struct Share {
  int rank = 0, ranks = 1;

  [[nodiscard]] int owner(Index member) const { return static_cast<int>(member % ranks); }
  [[nodiscard]] bool has(Index member) const { return owner(member) == rank; }
};

/// The default has no limits and no listeners, which is all that a solver of a ready channel needs.
struct RunContext {
  Stopwatch clock;
  double time_limit_seconds = kInfinity;
  const std::atomic<bool>* interrupt = nullptr;
  int threads = 0;  ///< 0: one per core.
  BackendPool* backends = nullptr;
  PriorStore* checkpoint = nullptr;

  std::function<void(const Progress&)> on_progress;
  std::function<void(const Iteration&)> on_iteration;
  /// Told of the best prior so far, whenever it changes.
  std::function<void(const Solution&)> on_improvement;
  /// Shown the channel that a result's bounds belong to.
  std::function<void(Channel&)> on_channel;
  /// The solve only serves another, so its bounds are not the problem's.
  bool auxiliary = false;
  Share share;

  [[nodiscard]] double seconds() const { return clock.seconds(); }

  /// Why work should end now, if it should.
  [[nodiscard]] std::optional<Shortfall> stop_reason() const {
    if (interrupt != nullptr && interrupt->load()) return Shortfall::kInterrupted;
    if (time_limit_seconds < kInfinity && seconds() > time_limit_seconds) return Shortfall::kTimeLimit;
    return std::nullopt;
  }
  [[nodiscard]] bool stopped() const { return stop_reason().has_value(); }
  /// For work that has nothing to show until it is done.
  void throw_if_stopped() const {
    if (const std::optional<Shortfall> reason = stop_reason()) throw Stopped{*reason};
  }

  void trace(const char* kind, double lower, double upper, Index support) const {
    if (on_iteration) on_iteration({kind, auxiliary, lower, upper, support, seconds()});
  }

  [[nodiscard]] RunContext for_auxiliary_solve() const {
    RunContext inner = *this;
    inner.checkpoint = nullptr;
    inner.on_progress = nullptr;
    inner.on_improvement = nullptr;
    inner.on_channel = nullptr;
    inner.auxiliary = true;
    return inner;
  }

  /// For the little work that a result needs however late it is.
  [[nodiscard]] RunContext without_deadline() const {
    RunContext patient = *this;
    patient.time_limit_seconds = kInfinity;
    patient.interrupt = nullptr;
    return patient;
  }
};

}  // namespace pirp

// A run that is told to stop first winds up: its loops end at their next step, and it certifies what it has.
// One step can be long, though, as building a huge channel is. The CPU back end gives it up here.
#pragma once

#include <atomic>

#include "common/run_context.hpp"

namespace pirp {

class GracePeriod {
 public:
  /// Keeps a reference to the context.
  explicit GracePeriod(const RunContext& context) : context_(context) {}

  /// Throws Stopped once the run has had its time to wind up. Any thread may call it.
  void throw_if_over() const {
    const std::optional<Shortfall> reason = context_.stop_reason();
    if (!reason) return;
    const double now = context_.seconds(), limit = context_.time_limit_seconds;
    if (*reason == Shortfall::kInterrupted && interrupted_at_ == kInfinity) interrupted_at_ = now;
    if (now > smaller(interrupted_at_ + kSeconds, limit + larger(kSeconds, kShareOfLimit * limit)))
      throw Stopped{*reason};
  }

  /// One that is never over.
  static const GracePeriod& endless() {
    static const RunContext unlimited;
    static const GracePeriod never(unlimited);
    return never;
  }

 private:
  /// A stop should take under a second, or a tenth of the limit. The rest of that is for the exports.
  static constexpr double kSeconds = 0.35, kShareOfLimit = 0.05;

  const RunContext& context_;
  mutable std::atomic<double> interrupted_at_ = kInfinity;  ///< When it was first noticed.
};

}  // namespace pirp

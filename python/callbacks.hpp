// Calls back into Python during a solve. An exception there, or a signal's, stops the solve and is kept.
#pragma once

#include <pybind11/pybind11.h>

#include <optional>
#include <utility>

#include "pirp/pirp.hpp"
#include "python/unlocked.hpp"

namespace pirp {

class Callbacks {
 public:
  /// Of the solve that this thread is in, if any.
  static inline thread_local Callbacks* current = nullptr;

  std::atomic<bool> stop = false;
  pybind11::object raised = pybind11::none();

  Callbacks() : outer_(std::exchange(current, this)) {}
  Callbacks(const Callbacks&) = delete;
  Callbacks& operator=(const Callbacks&) = delete;
  ~Callbacks() { current = outer_; }

  void keep(const pybind11::error_already_set& error) {
    if (raised.is_none()) raised = error.value();
    stop = true;
  }

  void guard(const auto& call) {
    std::optional<pybind11::gil_scoped_acquire> locked;
    Unlocked::lock_or_sleep([&] { locked.emplace(); });
    if (!raised.is_none()) return;
    try {
      if (PyErr_CheckSignals() != 0) throw pybind11::error_already_set();
      call();
    } catch (const pybind11::error_already_set& error) {
      keep(error);
    }
  }

  /// `reporter` is a pirp._progress.Reporter.
  void connect(Options& options, pybind11::handle reporter) {
    constexpr double kQuietSeconds = 0.05;  // A solve that ends sooner shows no progress.
    options.interrupt = &stop;
    options.on_progress = [this, reporter](const Progress& now) {
      if (now.seconds < kQuietSeconds) return;
      guard([&] { reporter.attr("on_progress")(now.lower, now.upper, now.sweeps, now.seconds); });
    };
    if (!reporter.attr("is_tracing").cast<bool>()) return;
    options.on_iteration = [this, reporter](const Iteration& step) {
      guard([&] {
        reporter.attr("on_iteration")(to_text(step), step.kind, step.auxiliary, step.lower, step.upper,
                                      step.support, step.seconds);
      });
    };
  }

 private:
  Callbacks* outer_;
};

}  // namespace pirp

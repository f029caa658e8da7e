#pragma once

#include <pybind11/pybind11.h>

#include <atomic>
#include <chrono>
#include <list>
#include <thread>

namespace pirp {

/// While it lives, this thread works in C++ without the GIL.
///
/// Once the interpreter finalises, it ends any thread that asks for the GIL by unwinding its stack, which
/// aborts in a destructor. So before that, wind_up() stops the work of daemon threads and waits for it.
class Unlocked {
 public:
  /// Setting `stop` makes the work end soon.
  explicit Unlocked(std::atomic<bool>* stop = nullptr) {
    leave_if_exiting();
    entry_ = working_.insert(working_.end(), {stop, std::this_thread::get_id()});
    state_ = PyEval_SaveThread();
  }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked() {
    lock_or_sleep([&] { PyEval_RestoreThread(state_); });
    working_.erase(entry_);
  }

  /// Calls `lock`, which takes the GIL, unless it is too late for this thread ever to have it again.
  static void lock_or_sleep(const auto& lock) {
    while (given_up_ && is_left_behind()) std::this_thread::sleep_for(kPatience);
    lock();
  }

  /// Raises SystemExit, which ends a thread in silence, in any but the one that the program is exiting on.
  static void leave_if_exiting() {
    if (!is_left_behind()) return;
    PyErr_SetNone(PyExc_SystemExit);
    throw pybind11::error_already_set();
  }

  /// For atexit.
  static void wind_up() {
    exiting_thread_ = std::this_thread::get_id();
    for (const Work& work : working_) {
      if (work.stop != nullptr) *work.stop = true;
    }
    const auto deadline = std::chrono::steady_clock::now() + kPatience;
    while (!working_.empty() && !given_up_) {
      // Set before the last pause, so that a thread that is already waiting for the GIL still gets it.
      given_up_ = std::chrono::steady_clock::now() > deadline;
      const pybind11::gil_scoped_release others_may_finish;
      std::this_thread::sleep_for(kPause);
    }
  }

  /// For the child of a fork, which has only the thread that forked.
  static void forget_other_threads() {
    working_.remove_if([](const Work& work) { return work.thread != std::this_thread::get_id(); });
  }

 private:
  /// Solves stop within a second. Work that takes longer than this is blocked, as on a pipe.
  static constexpr std::chrono::seconds kPatience{3};
  static constexpr std::chrono::milliseconds kPause{10};

  struct Work {
    std::atomic<bool>* stop;
    std::thread::id thread;
  };

  static bool is_left_behind() {
    const std::thread::id exiting = exiting_thread_;
    return exiting != std::thread::id() && exiting != std::this_thread::get_id();
  }

  static inline std::list<Work> working_;  ///< The GIL guards it.
  static inline std::atomic<std::thread::id> exiting_thread_;
  static inline std::atomic<bool> given_up_ = false;
  std::list<Work>::iterator entry_;
  PyThreadState* state_;
};

}  // namespace pirp

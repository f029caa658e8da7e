#pragma once

#include <Python.h>

#include <atomic>
#include <csignal>

namespace pirp {

/// Python acts on Ctrl-C only between bytecodes. While the main thread solves, the signal also stops the
/// solver.
class CtrlC {
 public:
  static inline unsigned long main_thread = 0;

  explicit CtrlC(std::atomic<bool>& stop)
      : listening_(PyThread_get_thread_ident() == main_thread && stop_ == nullptr) {
    if (listening_) sigaction(SIGINT, nullptr, &pythons_);
    listening_ = listening_ && pythons_.sa_handler != SIG_DFL && pythons_.sa_handler != SIG_IGN &&
                 (pythons_.sa_flags & SA_SIGINFO) == 0;
    if (!listening_) return;
    stop_ = &stop;
    struct sigaction ours = pythons_;
    ours.sa_handler = [](int signal) {
      if (std::atomic<bool>* flag = stop_) *flag = true;
      pythons_.sa_handler(signal);
    };
    sigaction(SIGINT, &ours, nullptr);
  }
  CtrlC(const CtrlC&) = delete;
  CtrlC& operator=(const CtrlC&) = delete;
  ~CtrlC() {
    if (!listening_) return;
    sigaction(SIGINT, &pythons_, nullptr);
    stop_ = nullptr;
  }

 private:
  static inline std::atomic<std::atomic<bool>*> stop_ = nullptr;
  static inline struct sigaction pythons_ {};
  bool listening_;
};

}  // namespace pirp

#pragma once

#include <string_view>

#include "pirp/options.hpp"

namespace pirp::cli {

enum ExitStatus { kSuccess = 0, kFailure = 1, kBadInput = 2, kStoppedEarly = 3 };

/// From now on, Ctrl-C, SIGTERM and the time limit hold. Until the first Supervision only input is read, so
/// there is nothing to show, and they end the program at once with kStoppedEarly.
void start_clock(double time_limit_seconds);

/// From now on, Ctrl-C and SIGTERM stop the work with valid bounds, and it gets what is left of the time
/// limit. A signal that comes a second or more after the first ends the program at once.
/// While it lives, a terminal shows the gap.
class Supervision {
 public:
  explicit Supervision(Options& options);
  Supervision(const Supervision&) = delete;
  Supervision& operator=(const Supervision&) = delete;
  ~Supervision();

 private:
  bool progress_shown_ = false;
};

template <class Specific>
auto supervised(Specific options, const auto& command) {
  const Supervision supervision(options);
  return command(options);
}

/// A file opened later would take the number of a closed standard stream, and get its text. So each closed
/// one is held by a stand-in, on which its use still fails.
void reserve_standard_streams();

/// A line on standard error, if that can take it.
void complain(const char* message) noexcept;

/// Throws if standard output cannot take it.
void print(std::string_view text);

/// A line of --trace, on standard error.
void print_iteration(const Iteration& step);

}  // namespace pirp::cli

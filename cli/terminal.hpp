#pragma once

#include <string_view>

#include "pirp/options.hpp"

namespace pirp::cli {

/// While it lives, Ctrl-C and SIGTERM stop the solver with valid bounds, and a terminal shows the gap.
/// A signal that comes a second or more after the first ends the program at once.
class Supervision {
 public:
  explicit Supervision(Options& options);
  Supervision(const Supervision&) = delete;
  Supervision& operator=(const Supervision&) = delete;
  ~Supervision();

 private:
  bool progress_shown_ = false;
};

/// Throws if standard output cannot take it.
void print(std::string_view text);

/// A line of --trace, on standard error.
void print_iteration(const Iteration& step);

}  // namespace pirp::cli

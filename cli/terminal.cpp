#include "cli/terminal.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <system_error>
#include <tuple>

#include "pirp/io.hpp"

namespace pirp::cli {
namespace {

constexpr const char* kClearLine = "\r\033[K";

std::atomic<bool> interrupted = false;
std::atomic<std::chrono::steady_clock::time_point> first_signal;

std::chrono::steady_clock::time_point started;

void give_up_reading(int /*signal*/) {
  constexpr std::string_view kMessage = "pirp: stopped while reading the input\n";
  std::ignore = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  _exit(kStoppedEarly);
}

/// 0 seconds call it off.
void set_alarm(double seconds) {
  const auto microseconds = static_cast<std::int64_t>(seconds * std::micro::den);
  const itimerval once{.it_value = {microseconds / std::micro::den, microseconds % std::micro::den}};
  setitimer(ITIMER_REAL, &once, nullptr);
}

// Tools such as `timeout` send their signal twice in a row, which must not count as insisting.
void on_signal(int signal) {
  const auto now = std::chrono::steady_clock::now();
  if (!interrupted) {
    first_signal = now;
    interrupted = true;
  } else if (now - first_signal.load() > std::chrono::seconds(1)) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
}

}  // namespace

void start_clock(double time_limit_seconds) {
  // A small input is read even under the shortest limit, and gets its first bounds.
  constexpr double kExtraSeconds = 0.5;
  constexpr double kLongestAlarm = 1e8;  // Three years, which any timer can hold.
  started = std::chrono::steady_clock::now();
  for (const int signal : {SIGINT, SIGTERM, SIGALRM}) std::signal(signal, give_up_reading);
  if (time_limit_seconds < kLongestAlarm) set_alarm(time_limit_seconds + kExtraSeconds);
}

Supervision::Supervision(Options& options) {
  set_alarm(0);
  const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - started;
  options.time_limit_seconds = std::max(0.0, options.time_limit_seconds - spent.count());
  options.interrupt = &interrupted;
  std::signal(SIGINT, on_signal);
  std::signal(SIGTERM, on_signal);
  if (options.on_iteration || isatty(STDERR_FILENO) == 0) return;
  options.on_progress = [this](const Progress& progress) {
    progress_shown_ = true;
    const auto line =
        fmt::format("{}{:.1f} s   {} sweeps   {:.8f} nats   gap {:.1e}", kClearLine, progress.seconds,
                    progress.sweeps, progress.lower, progress.upper - progress.lower);
    std::fputs(line.c_str(), stderr);
  };
}

Supervision::~Supervision() {
  if (progress_shown_) std::fputs(kClearLine, stderr);
}

void reserve_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

void complain(const char* message) noexcept { std::fprintf(stderr, "pirp: %s\n", message); }

void print_iteration(const Iteration& step) { std::fputs(to_text(step).c_str(), stderr); }

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  }
}

}  // namespace pirp::cli

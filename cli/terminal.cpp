#include "cli/terminal.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <system_error>

#include "pirp/io.hpp"

namespace pirp::cli {
namespace {

constexpr const char* kClearLine = "\r\033[K";

std::atomic<bool> interrupted = false;
std::atomic<std::chrono::steady_clock::time_point> first_signal;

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

Supervision::Supervision(Options& options) {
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

#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>

namespace pirp {

class Cluster;

enum class Method {
  kAuto,          ///< The fastest certified method.
  kBlahutArimoto  ///< The textbook iteration, kept as the reference.
};

enum class Device { kAuto, kCpu, kCuda };

/// What the columns of a model's channel are.
enum class Columns {
  kAuto,    ///< Exact wherever that is affordable.
  kExact,   ///< Every outcome, which gives a certificate.
  kSampled  ///< Simulated data sets, which give an estimate.
};

struct Progress {
  double lower = 0, upper = 0;
  std::int64_t sweeps = 0;
  double seconds = 0;
};

/// One step of a solve.
struct Iteration {
  const char* kind = "";   ///< Such as "sweep" or "newton".
  bool auxiliary = false;  ///< Of a smaller problem that gives the real one its start.
  /// A "newton" step's upper bound covers only the rows that it works on.
  double lower = 0, upper = 0;
  std::int64_t support = 0;
  double seconds = 0;
};

struct Options {
  /// Stop when upper - lower <= tolerance * min(1, upper). Default: the model's `tol`, or 1e-6, or for an
  /// estimate 1e-2.
  std::optional<double> tolerance;
  Method method = Method::kAuto;
  Device device = Device::kAuto;
  int threads = 0;  ///< 0: one per core.
  double time_limit_seconds = std::numeric_limits<double>::infinity();
  std::int64_t memory_limit_bytes = 0;  ///< 0: what is free.
  std::string checkpoint;               ///< A file to keep progress in, and to resume from.
  std::string save_channel;             ///< A .npy file for the discretised channel.
  /// Set it, from any thread or a signal handler, to stop early with valid bounds.
  const std::atomic<bool>* interrupt = nullptr;
  /// Called on the caller's thread, about ten times a second.
  std::function<void(const Progress&)> on_progress;
  /// Called on the caller's thread, after every step.
  std::function<void(const Iteration&)> on_iteration;
  Columns columns = Columns::kAuto;
  std::uint64_t seed = 0;      ///< Fixes whatever is simulated, on any number of threads.
  Cluster* cluster = nullptr;  ///< Its ranks share a large channel's rows, or a batch's members.
};

}  // namespace pirp

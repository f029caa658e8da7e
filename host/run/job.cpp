#include "host/run/job.hpp"

#include <fmt/format.h>

#include "host/io/atomic_file.hpp"
#include "host/io/npy.hpp"
#include "pirp/error.hpp"

namespace pirp {
namespace {

constexpr int kMostThreads = 1024;
constexpr Index kLeastMemory = 1 << 20;

void check(const Options& options) {
  if (options.tolerance && !(*options.tolerance > 0 && *options.tolerance < 1)) {
    throw InputError(fmt::format("--tol must lie between 0 and 1, and {} does not", *options.tolerance));
  }
  if (options.threads < 0 || options.threads > kMostThreads) {
    throw InputError(
        fmt::format("--threads must be from 1 to {}, and {} is not", kMostThreads, options.threads));
  }
  if (!(options.time_limit_seconds >= 0))
    throw InputError("--time-limit must be a number of seconds, not below 0");
  if (options.memory_limit_bytes != 0 && options.memory_limit_bytes < kLeastMemory) {
    throw InputError(
        fmt::format("--memory-limit must be at least 1M, and {} bytes is less", options.memory_limit_bytes));
  }
  if (!options.save_channel.empty()) AtomicFile{options.save_channel};
}

}  // namespace

Job::Job(const Options& options) : options(options) {
  check(options);
  control.time_limit_seconds = options.time_limit_seconds;
  control.interrupt = options.interrupt;
  if (options.on_progress) {
    control.on_progress = [this](const Progress& progress) {
      if (progress.seconds < next_progress_) return;
      next_progress_ = progress.seconds + 0.1;
      this->options.on_progress(progress);
    };
  }
  if (options.device == Device::kCuda) gpu_ = backend({});
  if (!options.checkpoint.empty()) checkpoint_.emplace(options.checkpoint);
}

std::shared_ptr<Backend> Job::backend(const Workload& workload) {
  const bool for_gpu =
      options.device == Device::kCuda ||
      (options.device == Device::kAuto && gpu_pays_off(workload, options.threads, device_ == "cuda"));
  std::shared_ptr<Backend>& chosen = for_gpu ? gpu_ : cpu_;
  if (!chosen) chosen = choose_backend(for_gpu ? options.device : Device::kCpu, options.threads, workload);
  if (for_gpu) device_ = chosen->name();
  return chosen;
}

std::unique_ptr<Channel> Job::open(Backend& backend, Index rows, const RowLoader& load,
                                   double most_bytes) const {
  const auto limit = [&] {
    return options.memory_limit_bytes > 0 ? smaller(options.memory_limit_bytes, backend.free_bytes())
                                          : backend.free_bytes();
  };
  // A CPU scores a tile while it is still in cache. A GPU needs a large one to be busy.
  return open_channel(rows, load, most_bytes, limit,
                      backend.name() == "cpu" ? Index{8} << 20 : Index{4} << 30);
}

Solution Job::resumed(const std::function<std::uint64_t()>& problem, const Solution* start,
                      const std::function<Solution(const Control&, const Solution*)>& solve) {
  if (!checkpoint_) return solve(control, start);
  const std::uint64_t key = problem();
  const Solution* kept = checkpoint_->find(key);
  const Solution from = kept != nullptr ? *kept : Solution{};
  Control keeping = control;
  keeping.on_improvement = [&](const Solution& best) { checkpoint_->keep(key, best); };
  return solve(keeping, kept != nullptr ? &from : start);
}

void Job::flush_checkpoint() {
  if (checkpoint_) checkpoint_->flush();
}

void Job::save(Channel& channel) const {
  if (options.save_channel.empty()) return;
  const Shape& shape = channel.shape();
  AtomicFile file(options.save_channel);
  file.write(npy_header(shape.rows, shape.outputs));
  const Index at_once = 1 + (1 << 20) / shape.outputs;
  std::vector<double> cells;
  for (Index first = 0; first < shape.rows; first += at_once) {
    const Index count = smaller(at_once, shape.rows - first);
    cells.resize(count * shape.outputs);
    channel.read(first, count, cells);
    file.write({reinterpret_cast<const char*>(cells.data()), cells.size() * sizeof(double)});
  }
  file.commit();
}

}  // namespace pirp

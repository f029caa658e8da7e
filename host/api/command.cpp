#include "host/api/command.hpp"

#include <fmt/format.h>

#include "host/io/write/atomic_file.hpp"
#include "host/io/write/npy.hpp"
#include "host/system/resources.hpp"
#include "pirp/cluster.hpp"

namespace pirp {
namespace {

constexpr int kMostThreads = 1024;
/// Less would not hold a tile and a working set of any use.
constexpr Index kLeastMemory = 1 << 20;
constexpr double kSecondsBetweenProgress = 0.1;

void check(const Options& options) {
  if (options.cluster != nullptr && !options.cluster->is_leader() && !options.cluster->node().job)
    throw InputError("only the leader of a cluster runs commands; the others serve");
  if (options.tolerance && !(*options.tolerance > 0 && *options.tolerance < 1))
    throw InputError(fmt::format("`tol` must lie between 0 and 1, and {} does not", *options.tolerance));
  if (options.threads < 0 || options.threads > kMostThreads)
    throw InputError(
        fmt::format("`threads` must be from 1 to {}, and {} is not", kMostThreads, options.threads));
  if (options.method != Method::kAuto && options.method != Method::kBlahutArimoto)
    throw InputError(fmt::format("`method` has no value {}", static_cast<int>(options.method)));
  if (options.device < Device::kAuto || options.device > Device::kCuda)
    throw InputError(fmt::format("`device` has no value {}", static_cast<int>(options.device)));
  if (options.columns < Columns::kAuto || options.columns > Columns::kSampled)
    throw InputError(fmt::format("`columns` has no value {}", static_cast<int>(options.columns)));
  if (!(options.time_limit_seconds >= 0))
    throw InputError("`time_limit` must be a number of seconds, not below 0");
  if (options.memory_limit_bytes != 0 && options.memory_limit_bytes < kLeastMemory) {
    throw InputError(
        fmt::format("`memory_limit` must be at least 1M, and {} bytes is less", options.memory_limit_bytes));
  }
  if (!options.save_channel.empty()) AtomicFile{options.save_channel};
}

void save_channel(Channel& channel, const std::string& path, const GracePeriod& grace) {
  constexpr Index kCellsAtOnce = 1 << 16;  // Within the least memory limit.
  const Shape& shape = channel.shape();
  AtomicFile file(path);
  file.write(io::npy_header("<f8", {shape.rows, shape.outputs}));
  const Index at_once = 1 + kCellsAtOnce / shape.outputs;
  std::vector<double> cells;
  for (Index first = 0; first < shape.rows; first += at_once) {
    grace.throw_if_over();
    const Index count = smaller(at_once, shape.rows - first);
    cells.resize(count * shape.outputs);
    channel.read(first, count, cells);
    file.write({reinterpret_cast<const char*>(cells.data()), cells.size() * sizeof(double)});
  }
  file.commit();
}

std::function<void(const Progress&)> throttled(std::function<void(const Progress&)> listener) {
  const auto next = std::make_shared<double>(kSecondsBetweenProgress);
  return [next, listener = std::move(listener)](const Progress& progress) {
    if (progress.seconds < *next) return;
    *next = progress.seconds + kSecondsBetweenProgress;
    listener(progress);
  };
}

RunContext context_of(const Options& options) {
  check(options);
  RunContext context{.time_limit_seconds = options.time_limit_seconds,
                     .interrupt = options.interrupt,
                     .threads = system::thread_count(options.threads),
                     .on_iteration = options.on_iteration};
  if (options.on_progress) context.on_progress = throttled(options.on_progress);
  return context;
}

}  // namespace

Command::Command(const Options& options)
    : rank_count_(options.cluster != nullptr ? options.cluster->node().count() : 1),
      context_(context_of(options)),
      backends_(options, grace_) {
  context_.backends = &backends_;
  if (!options.save_channel.empty()) {
    context_.on_channel = [this, path = options.save_channel](Channel& channel) {
      save_channel(channel, path, grace_);
    };
  }
  cluster::Node* node = options.cluster != nullptr ? &options.cluster->node() : nullptr;
  if (node != nullptr && node->job) {
    context_.share = node->job->share;
    context_.checkpoint = node->job->checkpoint;
    return;
  }
  if (node != nullptr) context_.backends = &ranks_.emplace(*node, backends_, options, context_);
  if (!options.checkpoint.empty()) context_.checkpoint = &checkpoint_.emplace(options.checkpoint);
}

void Command::sign(Report& report) const {
  report.device = backends_.device();
  report.ranks = rank_count_;
}

void Command::add_notes(std::vector<std::string>& notes) {
  if (std::optional<std::string> note = backends_.take_note()) notes.push_back(std::move(*note));
}

}  // namespace pirp

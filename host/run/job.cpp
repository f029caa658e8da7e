#include "host/run/job.hpp"

#include <fmt/format.h>

#include "host/io/atomic_file.hpp"
#include "host/io/npy.hpp"
#include "solvers/offloaded.hpp"

namespace pirp {
namespace {

constexpr int kMostThreads = 1024;
constexpr Index kLeastMemory = 1 << 20;

/// A CPU scores a tile while it is still in cache. A GPU needs a large one to be busy.
constexpr Index kHostTileBytes = Index{8} << 20, kCardTileBytes = Index{4} << 30;

const Options& checked(const Options& options) {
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
  return options;
}

RowLoader loader_on(std::shared_ptr<Backend> backend, const RowSource& source) {
  return [load = source.load, backend = std::move(backend)](std::span<const Index> rows) {
    return load(*backend, rows);
  };
}

/// The card's rows. That one is invalid is believed only if the host finds so too.
RowLoader card_loader(RowLoader on_card, RowLoader on_host) {
  return [on_card = std::move(on_card), on_host = std::move(on_host)](std::span<const Index> rows) {
    try {
      return on_card(rows);
    } catch (const InvalidRow& invalid) {
      throw BackendError(
          invalid.what());  // A source names the user's invalid rows, so the card made this one.
    } catch (const InputError& error) {
      constexpr std::size_t kAtOnce = 4096;
      for (std::size_t first = 0; first < rows.size(); first += kAtOnce) {
        const std::unique_ptr<Channel> some =
            on_host(rows.subspan(first, smaller(kAtOnce, rows.size() - first)));
        Mixture unused;  // Rows in tiles are made only by a pass.
        some->mix(std::vector<double>(some->shape().rows), unused);
      }
      throw BackendError(fmt::format("it refused rows that the CPU accepts ({})", error.what()));
    }
  };
}

}  // namespace

Job::Job(const Options& options) : options(checked(options)), backends(options) {
  control.time_limit_seconds = options.time_limit_seconds;
  control.interrupt = options.interrupt;
  if (options.on_progress) {
    control.on_progress = [this](const Progress& progress) {
      if (progress.seconds < next_progress_) return;
      next_progress_ = progress.seconds + 0.1;
      this->options.on_progress(progress);
    };
  }
  if (!options.checkpoint.empty()) checkpoint_.emplace(options.checkpoint);
}

RowLoader Job::host_loader(const RowSource& source) {
  return [this, source](std::span<const Index> rows) {
    const RowLoader load = loader_on(backends.host(), source);
    const auto byte_limit = [&] { return backends.byte_limit(*backends.host()); };
    const double most_bytes = source.most_row_bytes * static_cast<double>(rows.size());
    return open_channel(std::ssize(rows), loader_of(rows, load), most_bytes, byte_limit, kHostTileBytes);
  };
}

std::unique_ptr<Channel> Job::open(const RowSource& source, const std::shared_ptr<Backend>& card) {
  const double most_bytes = source.most_row_bytes * static_cast<double>(source.rows);
  const auto byte_limit = [&] { return backends.byte_limit(card ? *card : *backends.host()); };
  if (!card)
    return open_channel(source.rows, loader_on(backends.host(), source), most_bytes, byte_limit,
                        kHostTileBytes);

  const RowLoader on_host = host_loader(source);
  std::unique_ptr<Channel> on_card =
      open_channel(source.rows, card_loader(loader_on(card, source), on_host), most_bytes, byte_limit,
                   kCardTileBytes, source.is_matrix ? on_host : RowLoader());
  return offloaded(std::move(on_card), on_host,
                   [this](const Shape& shape, Index rows) { return backends.newton_on_card(shape, rows); });
}

void Job::run(const std::function<std::uint64_t()>& problem, const Solution* start,
              const std::function<void(const Control&, const Solution*)>& solve) {
  const std::uint64_t key = checkpoint_ ? problem() : 0;
  std::optional<Solution> best;
  if (const Solution* kept = checkpoint_ ? checkpoint_->find(key) : nullptr) best = *kept;

  Control keeping = control;
  keeping.saves_progress = checkpoint_.has_value();
  keeping.on_improvement = [&](const Solution& found) {
    if (checkpoint_) checkpoint_->keep(key, found);
    if (!backends.card_in_use()) return;
    best = found;
    best->multipliers.clear();  // They are in the solver's own scale, and a start's are not.
  };
  backends.with_fallback([&] {
    const std::optional<Solution> from = best;
    solve(keeping, from ? &*from : start);
  });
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

// What the problems of one command share: the clock, the back ends, the memory limit and the files.
#pragma once

#include <optional>

#include "host/run/backends.hpp"
#include "host/run/checkpoint.hpp"
#include "solvers/control.hpp"
#include "solvers/tiled.hpp"

namespace pirp {

/// The rows of a matrix or a model, which any back end can make.
struct RowSource {
  Index rows = 0;
  /// Throws InputError at an invalid row.
  std::function<std::unique_ptr<Channel>(Backend&, std::span<const Index> rows)> load;
  double most_row_bytes = 0;  ///< On average.
  bool is_matrix = false;     ///< It lies in the host's memory, where sweeping it beats sending it again.
};

class Job {
 public:
  /// Throws InputError if the options are invalid, or ask for a device that is not there.
  explicit Job(const Options& options);

  const Options options;
  Control control;
  Backends backends;

  /// The rows on the host, or on `card` if that is not null: stored or in tiles, as the memory allows.
  std::unique_ptr<Channel> open(const RowSource& source, const std::shared_ptr<Backend>& card = nullptr);

  /// Runs solve(control, start), from the checkpoint's prior if it has one for this problem. If the card
  /// fails, it is run again, from the best prior so far.
  void run(const std::function<std::uint64_t()>& problem, const Solution* start,
           const std::function<void(const Control&, const Solution*)>& solve);

  /// Writes the channel if the options ask for that.
  void save(Channel& channel) const;
  void flush_checkpoint();

 private:
  RowLoader host_loader(const RowSource& source);

  std::optional<Checkpoint> checkpoint_;
  double next_progress_ = 0.1;
};

}  // namespace pirp

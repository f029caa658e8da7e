// What the problems of one command share: the clock, the back end, the memory limit and the files.
#pragma once

#include <optional>

#include "host/run/checkpoint.hpp"
#include "host/run/devices.hpp"
#include "solvers/control.hpp"
#include "solvers/tiled.hpp"

namespace pirp {

class Job {
 public:
  /// Throws InputError if the options are invalid, or ask for a device that is not there.
  explicit Job(const Options& options);

  const Options options;
  Control control;

  [[nodiscard]] std::shared_ptr<Backend> backend(const Workload& workload);
  /// The back end that did the work: "cuda" if any of it went there.
  [[nodiscard]] const std::string& device() const { return device_; }

  /// The rows, stored or tiled as the memory limit allows.
  std::unique_ptr<Channel> open(Backend& backend, Index rows, const RowLoader& load, double most_bytes) const;
  /// Runs solve(control, start), from the checkpoint's prior if it has one for this problem.
  Solution resumed(const std::function<std::uint64_t()>& problem, const Solution* start,
                   const std::function<Solution(const Control&, const Solution*)>& solve);
  /// Writes the channel if the options ask for that.
  void save(Channel& channel) const;
  void flush_checkpoint();

 private:
  std::shared_ptr<Backend> cpu_, gpu_;
  std::string device_ = "cpu";
  std::optional<Checkpoint> checkpoint_;
  double next_progress_ = 0.1;
};

}  // namespace pirp

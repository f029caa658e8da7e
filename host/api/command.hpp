// One command, from its options to its end. It owns what its RunContext lends out.
#pragma once

#include "host/api/checkpoint.hpp"
#include "host/cluster/cluster_backends.hpp"
#include "host/devices/local_backends.hpp"
#include "pirp/report.hpp"

namespace pirp {

/// The time limit of the next part of some work, whose parts are commands of their own.
inline double seconds_left(const Options& whole, const Stopwatch& since_start) {
  return larger(0.0, whole.time_limit_seconds - since_start.seconds());
}

class Command {
 public:
  /// Throws InputError if the options are invalid, or ask for a device that is not there.
  explicit Command(const Options& options);
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;

  [[nodiscard]] const RunContext& context() const { return context_; }
  /// Records where the work was done.
  void sign(Report& report) const;
  /// Adds why the card was given up, to the first result after it was.
  void add_notes(std::vector<std::string>& notes);

 private:
  int rank_count_;
  RunContext context_;
  GracePeriod grace_{context_};
  LocalBackends backends_;
  std::optional<cluster::ClusterBackends> ranks_;
  std::optional<Checkpoint> checkpoint_;
};

}  // namespace pirp

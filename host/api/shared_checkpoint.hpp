// One checkpoint for a batch that is dealt out. Only the leader has the file.
#pragma once

#include <mutex>

#include "host/api/checkpoint.hpp"
#include "host/cluster/node.hpp"

namespace pirp {

using KeptPriors = std::vector<std::pair<std::uint64_t, Solution>>;

/// The leader's. Another thread hands it what the other ranks keep.
class LeadersCheckpoint final : public PriorStore {
 public:
  explicit LeadersCheckpoint(const std::string& path) : file_(path) {}

  [[nodiscard]] KeptPriors priors() const { return {file_.priors().begin(), file_.priors().end()}; }
  const Solution* find(std::uint64_t problem) override;
  void keep(std::uint64_t problem, const Solution& solution) override;
  void flush() override;

 private:
  std::mutex mutex_;
  Checkpoint file_;
  /// A file is known by its first problem, which is the leader's. Until that has been asked for, priors wait.
  bool is_known_ = false;
  KeptPriors waiting_;
};

/// Any other rank's. It starts from a copy of the file's priors, and tells the leader of its own.
class RemoteCheckpoint final : public PriorStore {
 public:
  RemoteCheckpoint(cluster::Node& node, const KeptPriors& priors)
      : node_(node), priors_(priors.begin(), priors.end()) {}

  const Solution* find(std::uint64_t problem) override;
  /// Tells at most once a second of one problem.
  void keep(std::uint64_t problem, const Solution& solution) override;
  void flush() override;

 private:
  cluster::Node& node_;
  std::map<std::uint64_t, Solution> priors_;
  std::optional<std::uint64_t> untold_;
  Stopwatch since_told_;
};

}  // namespace pirp

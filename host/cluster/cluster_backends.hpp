// The leader's back ends: its own, but for large channels, which go to all ranks.
#pragma once

#include "common/backend_pool.hpp"
#include "host/cluster/shards.hpp"

namespace pirp::cluster {

class ClusterBackends final : public BackendPool {
 public:
  /// It keeps references to the node, the local back ends and the context.
  ClusterBackends(Node& node, BackendPool& local, const Options& options, const RunContext& context);

  [[nodiscard]] Backend& host() override { return local_.host(); }
  [[nodiscard]] std::shared_ptr<Backend> card_for(const Workload& workload) override {
    return local_.card_for(workload);
  }
  [[nodiscard]] bool card_in_use() const override { return local_.card_in_use(); }
  [[nodiscard]] Index memory_budget(const Backend& backend) const override {
    return local_.memory_budget(backend);
  }
  void with_fallback(const std::function<void()>& attempt) override { local_.with_fallback(attempt); }

  /// The ranks use their cards where the leader would use its own.
  std::unique_ptr<Channel> open(const RowSource& source, const std::shared_ptr<Backend>& card) override;

 private:
  Node& node_;
  BackendPool& local_;
  const RunContext& context_;
  Device device_;
  int threads_;
  Index memory_limit_bytes_, least_cells_;
  Shards own_;
  Index opened_ = 0;
};

}  // namespace pirp::cluster

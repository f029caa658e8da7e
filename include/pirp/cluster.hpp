#pragma once

#include <memory>
#include <string_view>

namespace pirp {

namespace cluster {
class Node;
}

/// The ranks of an MPI job. The first runs the commands, with this in their Options, and the others serve it.
///
///     const std::unique_ptr<Cluster> cluster = Cluster::join();
///     if (cluster && !cluster->is_leader()) return cluster->serve(), 0;
///     const Report report = solve(model, {.cluster = cluster.get()});
class Cluster {
 public:
  /// Starts MPI, so call it once at most. Null where no launcher started several ranks, where PIRP_MPI is 0,
  /// or where the ranks do not all name the same `purpose`: each then works alone. Throws InputError if pirp
  /// was built without MPI.
  static std::unique_ptr<Cluster> join(std::string_view purpose = {});
  /// The leader's lets the others go.
  ~Cluster();

  [[nodiscard]] bool is_leader() const;
  /// Does what the leader asks, until that lets go. Whatever fails here is thrown by the leader's command.
  void serve();

  [[nodiscard]] cluster::Node& node() { return *node_; }

 private:
  explicit Cluster(std::unique_ptr<cluster::Node> node);

  std::unique_ptr<cluster::Node> node_;
};

}  // namespace pirp

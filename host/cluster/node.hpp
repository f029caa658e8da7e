// One rank's part in a job. The leader asks, and every rank answers, the leader too. Only the leader decides
// anything, so the ranks need not agree on rounding, memory or the time.
#pragma once

#include <exception>

#include "common/mpi_module.hpp"
#include "host/cluster/packet.hpp"

namespace pirp::cluster {

enum class Ask : std::uint8_t { kLeave, kOpenRows, kMix, kScore, kCloseRows, kMembers };

class Node {
 public:
  /// A rank's share of a batch, while it works on one.
  struct Job {
    Share share;
    PriorStore* checkpoint = nullptr;
  };
  using Answer = std::function<Packet(Ask, Packet& request)>;

  /// Null where there is nothing to join: see Cluster::join().
  static std::unique_ptr<Node> join(std::uint64_t purpose);
  explicit Node(std::unique_ptr<mpi::Ranks> ranks) : ranks_(std::move(ranks)) {}
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node();

  [[nodiscard]] int rank() const { return ranks_->rank; }
  [[nodiscard]] int count() const { return ranks_->count; }

  /// The options' limits as they hold for one rank, which shares its machine's cores and memory with others.
  [[nodiscard]] Options for_this_rank(Options options) const;

  /// Forgets that the last command was stopped.
  void begin_command();
  /// Sends each other rank its request, answers the leader's with `own`, and returns all answers by rank.
  /// Once `context` has stopped, or any rank has failed, all are told to stop. Then it throws the first
  /// failure. What ranks tell() meanwhile goes to `listen`, on another thread.
  std::vector<Packet> ask(Ask what, const std::function<Packet(int rank)>& request,
                          const std::function<Packet()>& own, const RunContext& context,
                          const std::function<void(Packet&)>& listen = {});

  /// On any other rank: answers requests until the leader leaves.
  void serve(const Answer& answer);
  /// From within an answer.
  void tell(const Packet& news);

  std::optional<Job> job;

 private:
  class Collection;

  std::unique_ptr<mpi::Ranks> ranks_;
  std::atomic<Index> command_ = 0;  ///< Numbers them, so that a late stop cannot end the next.
  std::atomic<bool> stop_ = false;
};

}  // namespace pirp::cluster

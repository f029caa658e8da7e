// One rank's rows of the channels that are spread over all.
#pragma once

#include <map>

#include "host/cluster/node.hpp"

namespace pirp::cluster {

/// Rows are dealt out in blocks, since a model's wide rows lie together.
struct RowDeal {
  static constexpr Index kBlock = 64;
  int ranks;

  /// The number in the whole channel of a rank's k-th row.
  [[nodiscard]] Index row(int rank, Index k) const {
    return (k / kBlock * ranks + rank) * kBlock + k % kBlock;
  }
  [[nodiscard]] std::vector<Index> rows(int rank, Index in_all) const;
};

/// What a request to open rows starts with. A ChannelProgram and its points follow, or a dense matrix's
/// groups and cells.
struct ShardSettings {
  Index channel;
  bool is_matrix;
  Index rows, columns, cells;
  double most_row_bytes;
  Method method;
  Device device;
  int threads;
  Index memory_limit_bytes;
  double time_limit_seconds;
};

class Shards {
 public:
  explicit Shards(const Node& node);
  ~Shards();

  /// Throws InvalidRow, counting in the whole channel.
  Packet answer(Ask what, Packet& request);

 private:
  class Shard;

  const Node& node_;
  std::map<Index, std::unique_ptr<Shard>> open_;
};

}  // namespace pirp::cluster

// A channel whose rows lie on all ranks. A mixture is a sum over them, and scores are a list.
#pragma once

#include "host/cluster/shards.hpp"
#include "solvers/tiled.hpp"

namespace pirp::cluster {

/// What the leader needs to spread rows, and to have some of them itself.
struct Spreading {
  Node& node;
  Shards& own;
  const RunContext& context;
  ShardSettings settings;  ///< Of the whole channel.
  RowLoader select;        ///< It may spread them again.
  RowLoader on_leader;     ///< For the working set, and all else that is no pass over every row.
};

/// `contents` adds to a rank's request what it needs to make the listed rows. Throws InvalidRow.
std::unique_ptr<Channel> spread_channel(Spreading spreading,
                                        const std::function<void(std::span<const Index>, Packet&)>& contents);

}  // namespace pirp::cluster

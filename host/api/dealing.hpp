// A batch whose members are dealt out over the ranks. Each runs the whole command on its share, and the
// leader puts their reports together.
#pragma once

#include "host/cluster/node.hpp"
#include "pirp/capacity.hpp"
#include "pirp/model.hpp"

namespace pirp {

enum class BatchCommand : std::uint8_t { kCapacity, kSolve, kConverge, kLimit, kEvaluate };

/// Nothing where there is no cluster, or where its ranks are better used on each member's rows in turn.
std::optional<Report> dealt_out(BatchCommand command, const Model& model, const EvaluateOptions& options);
std::optional<Report> dealt_out(std::span<const Matrix> channels, const CapacityOptions& options);

/// What any other rank does with its share.
cluster::Packet answer_share(Cluster& cluster, cluster::Packet& request);

}  // namespace pirp

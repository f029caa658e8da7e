#include "host/cluster/shards.hpp"

#include "host/devices/local_backends.hpp"
#include "pirp/error.hpp"

namespace pirp::cluster {

std::vector<Index> RowDeal::rows(int rank, Index in_all) const {
  std::vector<Index> own;
  for (Index k = 0; row(rank, k) < in_all; ++k) own.push_back(row(rank, k));
  return own;
}

/// Its rows are stored, tiled or on this rank's card, as any channel's are.
class Shards::Shard {
 public:
  Shard(const Node& node, const ShardSettings& settings, Packet& request)
      : options_(node.for_this_rank({.device = settings.device,
                                     .threads = settings.threads,
                                     .memory_limit_bytes = settings.memory_limit_bytes})),
        context_{.time_limit_seconds = settings.time_limit_seconds, .interrupt = options_.interrupt},
        settings_(settings) {
    if (settings.is_matrix) {
      request.take(groups_, table_);
    } else {
      request.take(program_, table_);
    }
    const RowSource source{
        settings.rows, [this](Backend& backend, std::span<const Index> rows) { return load(backend, rows); },
        settings.most_row_bytes, settings.is_matrix};
    const Index upload_bytes = settings.is_matrix ? settings.cells * Index{sizeof(double)} : 0;
    channel_ = backends_.open(source, backends_.card_for({settings.cells, upload_bytes, 1, settings.method}));
    // A matrix's row sums are wanted now, and rows in tiles are seen only by a pass.
    if (settings.is_matrix && !channel_->shape().in_one_piece)
      std::ignore = mix(std::vector<double>(settings.rows));
  }

  [[nodiscard]] Packet description() const {
    Shape shape = channel_->shape();
    shape.worst_sum = worst_sum_;
    return std::move(Packet().put(shape, channel_->needs_audit()));
  }

  [[nodiscard]] Packet mix(std::span<const double> weights) const {
    Mixture mixture;
    channel_->mix(weights, mixture);
    return std::move(Packet().put(mixture.mass));
  }

  [[nodiscard]] Packet score(std::vector<std::vector<double>> logs) const {
    std::vector<Mixture> mixtures(logs.size());
    std::vector<const Mixture*> each;
    for (Mixture& mixture : mixtures) {
      mixture.log = std::move(logs[each.size()]);
      each.push_back(&mixture);
    }
    std::vector<double> scores(logs.size() * settings_.rows);
    if (each.size() == 1) {
      channel_->score(mixtures[0], scores);
    } else {
      channel_->score_each(each, scores);
    }
    return std::move(Packet().put(scores));
  }

 private:
  std::unique_ptr<Channel> load(Backend& backend, std::span<const Index> rows) {
    try {
      if (settings_.is_matrix) {
        std::unique_ptr<Channel> loaded =
            backend.upload({settings_.rows, settings_.columns, table_.values.data()}, groups_, rows);
        worst_sum_ = larger(worst_sum_, loaded->shape().worst_sum);
        return loaded;
      }
      Table points{table_.width};
      for (const Index row : rows) points.push_back(table_[row]);
      return backend.build(program_, points);
    } catch (const InvalidRow& invalid) {
      throw InvalidRow(rows[invalid.row]);
    }
  }

  Options options_;
  RunContext context_;
  ShardSettings settings_;
  GracePeriod grace_{context_};
  LocalBackends backends_{options_, grace_};
  ChannelProgram program_;
  std::vector<std::int32_t> groups_;
  Table table_;  ///< The model's points, or the matrix's cells.
  double worst_sum_ = 0;
  std::unique_ptr<Channel> channel_;
};

Shards::Shards(const Node& node) : node_(node) {}
Shards::~Shards() = default;

Packet Shards::answer(Ask what, Packet& request) {
  try {
    if (what == Ask::kOpenRows) {
      const auto settings = request.take<ShardSettings>();
      return (open_[settings.channel] = std::make_unique<Shard>(node_, settings, request))->description();
    }
    const auto channel = request.take<Index>();
    if (what == Ask::kMix) return open_.at(channel)->mix(request.take<std::vector<double>>());
    if (what == Ask::kScore)
      return open_.at(channel)->score(request.take<std::vector<std::vector<double>>>());
    open_.erase(channel);
    return {};
  } catch (const InvalidRow& invalid) {
    throw InvalidRow(RowDeal{node_.count()}.row(node_.rank(), invalid.row));
  }
}

}  // namespace pirp::cluster

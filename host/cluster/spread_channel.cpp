#include "host/cluster/spread_channel.hpp"

#include <algorithm>

#include "pirp/error.hpp"
#include "solvers/piecewise.hpp"

namespace pirp::cluster {
namespace {

/// The ranks' shards of one channel, which are closed when this goes.
class RemoteRows {
 public:
  explicit RemoteRows(const Spreading& spreading) : spreading_(spreading) {}
  RemoteRows(const RemoteRows&) = delete;
  RemoteRows& operator=(const RemoteRows&) = delete;
  ~RemoteRows() {
    std::ignore =
        ask(Ask::kCloseRows, [&](int) { return std::move(Packet().put(spreading_.settings.channel)); });
  }

  [[nodiscard]] std::vector<Packet> ask(Ask what, const std::function<Packet(int rank)>& request) const {
    const auto own = [&] {
      Packet mine = request(0);
      return spreading_.own.answer(what, mine);
    };
    return spreading_.node.ask(what, request, own, spreading_.context);
  }

 private:
  const Spreading& spreading_;
};

class SpreadChannel final : public Channel {
 public:
  SpreadChannel(Spreading spreading, const std::function<void(std::span<const Index>, Packet&)>& contents)
      : spreading_(std::move(spreading)) {
    const ShardSettings& whole = spreading_.settings;
    for (int rank = 0; rank < spreading_.node.count(); ++rank)
      rows_of_.push_back(RowDeal{spreading_.node.count()}.rows(rank, whole.rows));
    const auto request = [&](int rank) {
      ShardSettings part = whole;
      part.rows = std::ssize(rows_of_[rank]);
      part.cells = whole.cells / whole.rows * part.rows;
      Packet packet;
      contents(rows_of_[rank], packet.put(part));
      return packet;
    };
    for (Packet& answer : remote_.ask(Ask::kOpenRows, request)) {
      const auto part = answer.take<Shape>();
      shape_.outputs = part.outputs;
      shape_.columns = part.columns;
      shape_.cells += part.cells;
      shape_.bytes += part.bytes;
      shape_.largest_entropy = larger(shape_.largest_entropy, part.largest_entropy);
      shape_.worst_sum = larger(shape_.worst_sum, part.worst_sum);
      needs_audit_ |= answer.take<bool>();
    }
  }

  [[nodiscard]] const Shape& shape() const override { return shape_; }
  [[nodiscard]] bool needs_audit() const override { return needs_audit_; }

  void mix(std::span<const double> weights, Mixture& into) override {
    const auto request = [&](int rank) {
      std::vector<double> own(rows_of_[rank].size());
      std::ranges::transform(rows_of_[rank], own.begin(), [&](Index row) { return weights[row]; });
      return std::move(Packet().put(spreading_.settings.channel, own));
    };
    into.mass.assign(shape_.columns, 0);
    for (Packet& answer : pass(Ask::kMix, request))
      add_part(into, answer.take<std::vector<double>>(), shape_);
    finish_parts(into, 1, shape_);
  }

  void score(const Mixture& mixture, std::span<double> into) override {
    const Mixture* one = &mixture;
    score_each({&one, 1}, into);
  }

  void score_each(std::span<const Mixture* const> mixtures, std::span<double> into) override {
    Packet request;
    request.put(spreading_.settings.channel, mixtures.size());
    for (const Mixture* mixture : mixtures) request.put(mixture->log);
    std::vector<Packet> answers = pass(Ask::kScore, [&](int) { return request; });
    for (std::size_t rank = 0; rank < answers.size(); ++rank) {
      const auto scores = answers[rank].take<std::vector<double>>();
      auto score = scores.begin();
      for (std::size_t k = 0; k < mixtures.size(); ++k) {
        for (const Index row : rows_of_[rank]) into[k * shape_.rows + row] = *score++;
      }
    }
  }

  void ascend(std::span<double> weights, Ascent& ascent, const std::function<bool()>& go_on) override {
    std::vector<double> values(weights.size());
    ascend_in_parts(
        *this, weights, ascent, go_on,
        [&](std::span<RowAscent> states, const Mixture& mixture, SweepTotals& totals, Mixture& next) {
          score(mixture, values);
          for (std::size_t i = 0; i < values.size(); ++i)
            values[i] = ascent.update(states[i], values[i], totals);
          Mixture whole;
          mix(values, whole);
          add_part(next, whole.mass, shape_);
        });
  }

  std::unique_ptr<Channel> select(std::span<const Index> rows) override { return spreading_.select(rows); }
  std::unique_ptr<Channel> select_on_host(std::span<const Index> rows) override {
    return spreading_.on_leader(rows);
  }
  std::unique_ptr<Channel> select_for_newton(std::span<const Index> rows) override {
    return select_on_host(rows);
  }

  std::unique_ptr<Hessian> hessian(const Mixture& mixture) override { return on_leader().hessian(mixture); }
  std::vector<double> affinities(std::span<const std::pair<Index, Index>> pairs) override {
    return on_leader().affinities(pairs);
  }
  void read(Index first, Index count, std::span<double> into) override {
    select_on_host(row_range(first, first + count))->read(0, count, into);
  }

 private:
  /// Rows in tiles are first made by a pass. Only the leader can say in the user's terms why one is invalid.
  std::vector<Packet> pass(Ask what, const std::function<Packet(int rank)>& request) {
    try {
      return remote_.ask(what, request);
    } catch (const InvalidRow& invalid) {
      select_on_host({&invalid.row, 1});
      throw BackendError("another rank refused a row that the first accepts");
    }
  }

  Channel& on_leader() {
    if (!on_leader_) on_leader_ = select_on_host(row_range(0, shape_.rows));
    return *on_leader_;
  }

  Spreading spreading_;
  RemoteRows remote_{spreading_};
  std::vector<std::vector<Index>> rows_of_;
  Shape shape_{.rows = spreading_.settings.rows, .in_one_piece = false};
  bool needs_audit_ = false;
  std::unique_ptr<Channel> on_leader_;
};

}  // namespace

std::unique_ptr<Channel> spread_channel(
    Spreading spreading, const std::function<void(std::span<const Index>, Packet&)>& contents) {
  return std::make_unique<SpreadChannel>(std::move(spreading), contents);
}

}  // namespace pirp::cluster

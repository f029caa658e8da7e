#include "host/cluster/cluster_backends.hpp"

#include <algorithm>
#include <charconv>

#include "common/data_sets.hpp"
#include "host/cluster/spread_channel.hpp"
#include "pirp/error.hpp"

namespace pirp::cluster {
namespace {

/// Fewer cells are built in a quarter of a second, and swept faster than they could be sent.
constexpr Index kLeastCells = Index{1} << 26;

Index least_cells() {
  const char* given = std::getenv("PIRP_MPI_CELLS");
  if (given == nullptr) return kLeastCells;
  Index cells = 0;
  const char* end = given + std::strlen(given);
  if (std::from_chars(given, end, cells).ptr != end || cells < 1)
    throw InputError(std::string("PIRP_MPI_CELLS is '") + given + "'; it takes a whole number, above 0");
  return cells;
}

/// Stands in for a back end, to catch what a RowSource would give one and pass it on to the ranks.
class Dealer final : public Backend {
 public:
  Dealer(Backend& host, Spreading spreading) : host_(host), spreading_(std::move(spreading)) {}

  std::unique_ptr<Channel> upload(const MatrixView& matrix, Groups groups,
                                  std::span<const Index> listed) override {
    invariant(!matrix.sparse(), "only a dense matrix is spread");
    spreading_.settings.columns = matrix.columns;
    return spread_channel(spreading_, [&](std::span<const Index> rows, Packet& request) {
      Table cells{static_cast<int>(matrix.columns)};
      cells.values.reserve(rows.size() * matrix.columns);
      for (const Index row : rows)
        cells.push_back(
            {matrix.values + listed[row] * matrix.columns, static_cast<std::size_t>(matrix.columns)});
      request.put(groups, cells);
    });
  }

  std::unique_ptr<Channel> build(const ChannelProgram& program, const Table& points) override {
    return spread_channel(spreading_, [&](std::span<const Index> rows, Packet& request) {
      Table own{points.width};
      for (const Index row : rows) own.push_back(points[row]);
      request.put(program, own);
    });
  }

  [[nodiscard]] std::string name() const override { return host_.name(); }
  [[nodiscard]] std::string description() const override { return host_.description(); }
  [[nodiscard]] Index free_bytes() const override { return host_.free_bytes(); }
  std::unique_ptr<DataSets> draw(const DrawRequest& request) override { return host_.draw(request); }
  void convolve(const SumProgram& program, std::span<const double> masses, std::span<double> into) override {
    host_.convolve(program, masses, into);
  }
  void solve_small(std::span<const MatrixView> channels, double tolerance, std::span<SmallSolution> solutions,
                   std::span<double> weights, const std::function<bool(Index)>& go_on) override {
    host_.solve_small(channels, tolerance, solutions, weights, go_on);
  }

 private:
  Backend& host_;
  Spreading spreading_;
};

RowSource some_of(const RowSource& source, std::span<const Index> rows) {
  RowSource some = source;
  some.rows = std::ssize(rows);
  some.cells_to_share = source.cells_to_share / source.rows * some.rows;
  some.load = [load = source.load, chosen = std::make_shared<std::vector<Index>>(rows.begin(), rows.end())](
                  Backend& backend, std::span<const Index> list) {
    std::vector<Index> mapped(list.size());
    std::ranges::transform(list, mapped.begin(), [&](Index k) { return (*chosen)[k]; });
    return load(backend, mapped);
  };
  return some;
}

}  // namespace

ClusterBackends::ClusterBackends(Node& node, BackendPool& local, const Options& options,
                                 const RunContext& context)
    : node_(node),
      local_(local),
      context_(context),
      device_(options.device),
      threads_(options.threads),
      memory_limit_bytes_(options.memory_limit_bytes),
      least_cells_(least_cells()),
      own_(node) {
  node.begin_command();
}

std::unique_ptr<Channel> ClusterBackends::open(const RowSource& source,
                                               const std::shared_ptr<Backend>& card) {
  if (source.cells_to_share < least_cells_ || source.rows < RowDeal::kBlock * node_.count())
    return local_.open(source, card);
  const ShardSettings settings{.channel = opened_++,
                               .is_matrix = source.is_matrix,
                               .rows = source.rows,
                               .cells = source.cells_to_share,
                               .most_row_bytes = source.most_row_bytes,
                               .method = source.method,
                               .device = card ? device_ : Device::kCpu,
                               .threads = threads_,
                               .memory_limit_bytes = memory_limit_bytes_,
                               .time_limit_seconds = context_.time_limit_seconds - context_.seconds()};
  const auto select = [=, this](std::span<const Index> rows) { return open(some_of(source, rows), card); };
  const auto on_leader = [=, this](std::span<const Index> rows) {
    return local_.open(some_of(source, rows), nullptr);
  };
  Dealer dealer(host(), {node_, own_, context_, settings, select, on_leader});
  return source.load(dealer, row_range(0, source.rows));
}

}  // namespace pirp::cluster

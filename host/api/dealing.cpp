#include "host/api/dealing.hpp"

#include <algorithm>
#include <numeric>

#include "host/api/check_matrix.hpp"
#include "host/api/command.hpp"
#include "host/api/shared_checkpoint.hpp"
#include "host/discretize/experiment.hpp"
#include "host/evaluate/continuous_priors.hpp"
#include "pirp/cluster.hpp"
#include "pirp/io.hpp"

namespace pirp {
namespace {

using cluster::Node;
using cluster::Packet;

/// While it lives, the commands on this rank do only its share.
class OnShare {
 public:
  OnShare(Node& node, Share share, PriorStore* checkpoint) : node_(node) { node.job = {share, checkpoint}; }
  OnShare(const OnShare&) = delete;
  OnShare& operator=(const OnShare&) = delete;
  ~OnShare() { node_.job.reset(); }

 private:
  Node& node_;
};

/// Calls visit() on the options that travel.
void for_options(auto& options, const auto& visit) {
  visit(options.tolerance, options.method, options.device, options.threads, options.time_limit_seconds,
        options.memory_limit_bytes, options.checkpoint, options.columns, options.seed);
}

Node* dealer_of(const Options& options) {
  return options.cluster != nullptr && !options.cluster->node().job && options.save_channel.empty()
             ? &options.cluster->node()
             : nullptr;
}

Report run(BatchCommand command, const Model& model, const EvaluateOptions& options) {
  if (command == BatchCommand::kSolve) return solve(model, options);
  if (command == BatchCommand::kConverge) return converge(model, options);
  return command == BatchCommand::kLimit ? limit(model, options) : evaluate(model, options);
}

/// The reports of the first `ranks` ranks. `add_input` completes a rank's request, and `own` is the leader's
/// work.
std::vector<Report> collect(Node& node, int ranks, BatchCommand command, const Options& options,
                            const std::function<void(int rank, Packet&)>& add_input,
                            const std::function<Report(const Options&)>& own) {
  const RunContext whole{.time_limit_seconds = options.time_limit_seconds, .interrupt = options.interrupt};
  std::optional<LeadersCheckpoint> checkpoint;
  const KeptPriors kept =
      options.checkpoint.empty() ? KeptPriors{} : checkpoint.emplace(options.checkpoint).priors();
  std::vector<Report> reports(ranks);
  const auto request = [&](int rank) {
    Packet packet;
    if (packet.put(Share{rank, ranks}); rank >= ranks) return packet;
    for_options(options, [&](const auto&... fields) { packet.put(command, kept, fields...); });
    add_input(rank, packet);
    return packet;
  };
  const auto own_share = [&] {
    const OnShare on_share(node, {0, ranks}, checkpoint ? &*checkpoint : nullptr);
    reports[0] = own(node.for_this_rank(options));
    return Packet();
  };
  const auto keep = [&](Packet& news) {
    const auto problem = news.take<std::uint64_t>();
    checkpoint->keep(problem, news.take<Solution>());
  };
  node.begin_command();
  std::vector<Packet> answers = node.ask(cluster::Ask::kMembers, request, own_share, whole, keep);
  if (checkpoint) checkpoint->flush();
  for (int rank = 1; rank < ranks; ++rank) reports[rank] = from_json(answers[rank].bytes());
  return reports;
}

/// Takes one item for each of `members` from the report of that member's rank.
template <class Item>
std::vector<Item> in_order(std::vector<Report>& reports, std::vector<Item> Report::*list,
                           std::span<const Index> members) {
  const Share deal{0, static_cast<int>(reports.size())};
  std::vector<std::size_t> taken(reports.size());
  std::vector<Item> items;
  for (const Index member : members) {
    std::vector<Item>& own = reports[deal.owner(member)].*list;
    if (std::size_t& next = taken[deal.owner(member)]; next < own.size())
      items.push_back(std::move(own[next++]));
  }
  return items;
}

void put_model(Packet& packet, const model::Spec& spec) {
  Named<std::vector<double>> lists;
  if (!spec.n.empty()) lists.emplace_back("n", std::vector<double>(spec.n.begin(), spec.n.end()));
  for (const model::Constant& constant : spec.constants) {
    if (constant.reported) lists.emplace_back(constant.name, constant.values);
  }
  packet.put(spec.outside_data.size());
  for (const auto& [name, array] : spec.outside_data)
    packet.put(name, array->rows, array->columns, array->values);
  packet.put(spec.text, spec.file, lists);
}

Model take_model(Packet& packet) {
  Data data(packet.take<std::size_t>());
  for (auto& [name, shared] : data) {
    DataArray array;
    packet.take(name, array.rows, array.columns, array.values);
    shared = std::make_shared<const DataArray>(std::move(array));
  }
  std::string text, file;
  packet.take(text, file);
  Model model = Model::from_text(text, file, std::move(data));
  for (const auto& [name, values] : packet.take<Named<std::vector<double>>>()) model.set(name, values);
  return model;
}

void put_matrix(Packet& packet, const Matrix& matrix) {
  const auto rows = static_cast<std::size_t>(matrix.rows);
  const std::size_t cells = matrix.sparse() ? matrix.row_starts[rows] : rows * matrix.columns;
  packet.put(std::span(matrix.values, cells), std::span(matrix.row_starts, matrix.sparse() ? rows + 1 : 0),
             std::span(matrix.column_of, matrix.sparse() ? cells : 0), matrix.rows, matrix.columns,
             matrix.name, matrix.labels, matrix.rounding, matrix.column_labels, matrix.read);
}

Matrix take_matrix(Packet& packet) {
  struct Numbers {
    std::vector<double> values;
    std::vector<Index> row_starts, column_of;
  };
  const auto numbers = std::make_shared<Numbers>();
  Matrix matrix{.owner = numbers};
  packet.take(numbers->values, numbers->row_starts, numbers->column_of, matrix.rows, matrix.columns,
              matrix.name, matrix.labels, matrix.rounding, matrix.column_labels, matrix.read);
  matrix.values = numbers->values.data();
  matrix.row_starts = numbers->row_starts.empty() ? nullptr : numbers->row_starts.data();
  matrix.column_of = numbers->column_of.data();
  return matrix;
}

std::vector<Index> numbers_below(Index count) {
  std::vector<Index> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

}  // namespace

std::optional<Report> dealt_out(BatchCommand command, const Model& model, const EvaluateOptions& options) {
  Node* node = dealer_of(options);
  const model::Spec& spec = model.spec();
  if (node == nullptr || !spec.functions.empty()) return std::nullopt;
  const std::vector<model::Setting> settings =
      command == BatchCommand::kLimit ? evaluation::settings_apart_from_n(spec) : model::batch(spec);
  const std::vector<Index> members = model::member_numbers(settings, command == BatchCommand::kConverge);
  const Index count = members.back() + 1;
  const auto has_points = [](const model::Parameter& parameter) { return parameter.points > 0; };
  if (count < (std::ranges::any_of(spec.parameters, has_points) ? node->count() : 2)) return std::nullopt;

  const auto add_input = [&](int, Packet& packet) {
    put_model(packet.put(options.at, options.which, options.prior, options.draws), spec);
  };
  const auto own = [&](const Options& common) {
    return run(command, model, {{common, options.at}, options.which, options.prior, options.draws});
  };
  std::vector<Report> reports = collect(*node, static_cast<int>(smaller<Index>(count, node->count())),
                                        command, options, add_input, own);
  reports[0].results = in_order(reports, &Report::results, members);
  reports[0].evaluations = in_order(reports, &Report::evaluations, members);
  reports[0].limits = in_order(reports, &Report::limits, numbers_below(count));
  return std::move(reports[0]);
}

std::optional<Report> dealt_out(std::span<const Matrix> channels, const CapacityOptions& options) {
  Node* node = dealer_of(options);
  if (node == nullptr || std::ssize(channels) < node->count()) return std::nullopt;
  const auto share_of = [&](int rank) {
    std::vector<Matrix> share;
    for (std::size_t k = rank; k < channels.size(); k += node->count()) share.push_back(channels[k]);
    return share;
  };
  const auto add_input = [&](int rank, Packet& packet) {
    const std::vector<Matrix> share = share_of(rank);
    packet.put(options.groups, options.costs, options.normalize, options.estimate, share.size());
    for (const Matrix& matrix : share) put_matrix(packet, matrix);
  };
  const auto own = [&](const Options& common) {
    return capacity(share_of(0),
                    {common, options.groups, options.costs, options.normalize, options.estimate});
  };
  std::vector<Report> reports =
      collect(*node, node->count(), BatchCommand::kCapacity, options, add_input, own);
  const Index budgets = count_budgets(options, std::ssize(channels));
  std::vector<Index> members = numbers_below(std::ssize(channels) * budgets);
  for (Index& member : members) member /= budgets;
  reports[0].results = in_order(reports, &Report::results, members);
  // A share of one table has them, and a batch has none.
  for (Result& result : reports[0].results) result.responses.clear();
  return std::move(reports[0]);
}

Packet answer_share(Cluster& cluster, Packet& request) {
  Node& node = cluster.node();
  const auto share = request.take<Share>();
  if (share.rank >= share.ranks) return {};
  const auto command = request.take<BatchCommand>();
  RemoteCheckpoint checkpoint(node, request.take<KeptPriors>());
  Options common{.cluster = &cluster};
  for_options(common, [&](auto&... fields) { request.take(fields...); });
  const OnShare on_share(node, share, common.checkpoint.empty() ? nullptr : &checkpoint);
  if (command == BatchCommand::kCapacity) {
    CapacityOptions options{node.for_this_rank(common)};
    request.take(options.groups, options.costs, options.normalize, options.estimate);
    std::vector<Matrix> channels(request.take<std::size_t>());
    for (Matrix& matrix : channels) matrix = take_matrix(request);
    return Packet(to_json(capacity(channels, options)));
  }
  EvaluateOptions options{{node.for_this_rank(common)}};
  request.take(options.at, options.which, options.prior, options.draws);
  Report report = run(command, take_model(request), options);
  checkpoint.flush();
  return Packet(to_json(report));
}

}  // namespace pirp

#include "host/api/matrix_batch.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/runs.hpp"
#include "host/api/check_matrix.hpp"
#include "host/io/read/row_sums.hpp"
#include "solvers/discrete.hpp"
#include "solvers/small_batch.hpp"

namespace pirp {
namespace {

/// Rows that sum to 1 this closely need no second look.
constexpr double kExactSum = 1e-9;
constexpr Index kCellsWorthSharing = 1 << 20, kSharedBudgets = 8;

Index stored_cells(const MatrixView& matrix) {
  return matrix.sparse() ? matrix.row_starts[matrix.rows] : matrix.rows * matrix.columns;
}

std::vector<std::int32_t> numbered(const std::vector<Index>& labels) {
  std::vector<Index> distinct = labels;
  std::sort(distinct.begin(), distinct.end());
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  std::vector<std::int32_t> groups;
  groups.reserve(labels.size());
  for (Index label : labels)
    groups.push_back(static_cast<std::int32_t>(std::lower_bound(distinct.begin(), distinct.end(), label) -
                                               distinct.begin()));
  return groups;
}

std::vector<double> budgets_of(const std::vector<RowConstraint>& constraints) {
  std::vector<double> budgets(constraints.size());
  std::transform(constraints.begin(), constraints.end(), budgets.begin(),
                 [](const RowConstraint& one) { return one.budget; });
  return budgets;
}

void describe_channel(Result& result, const Matrix& channel) {
  result.name = channel.name;
  result.inputs = channel.rows;
  result.outputs = channel.columns;
  result.read = channel.read;
}

struct SumCheck {
  bool done = false;
  std::optional<std::string> note;
};

class Batch {
 public:
  Batch(std::span<const Matrix> channels, const CapacityOptions& options, Command& command,
        const RunContext& context)
      : channels_(channels),
        options_(options),
        command_(command),
        context_(context),
        groups_(numbered(options.groups)),
        goal_{options.tolerance.value_or(Goal{}.tolerance), options.method},
        combinations_(count_budgets(options, std::ssize(channels))) {
    Workload workload{.problems = std::ssize(channels) * combinations_, .method = options.method};
    for (const Matrix& matrix : channels) {
      workload.cells += stored_cells(matrix) * combinations_;
      workload.upload_bytes += stored_cells(matrix) * static_cast<Index>(sizeof(double));
    }
    workload_ = workload;
    results_.resize(workload.problems);
  }

  std::vector<Result> run() {
    const bool plain = goal_.method == Method::kAuto && groups_.empty() && options_.costs.empty() &&
                       options_.checkpoint.empty() && options_.save_channel.empty();
    try {
      if (plain) solve_small_channels();
    } catch (const Stopped&) {
      // The host's audit of a card was given up, so those channels count as unsolved.
    }
    for (std::size_t k = 0; k < channels_.size(); ++k) {
      if (!results_[k * combinations_].prior.weights.empty()) continue;
      // A small channel that is left over is not worth the trips to a card.
      try {
        if (k > 0) context_.throw_if_stopped();
        solve_channel(k, plain && is_small(channels_[k]));
      } catch (const Stopped& stopped) {
        record_unsolved(k, stopped.reason);
      }
    }
    if (context_.checkpoint != nullptr) context_.checkpoint->flush();
    return std::move(results_);
  }

 private:
  void record(std::size_t k, Index combination, Solution solution, const std::vector<double>& budgets,
              double seconds, const std::optional<std::string>& note) {
    const Matrix& matrix = channels_[k];
    Result& result = results_[k * combinations_ + combination] = to_result(solution, budgets);
    describe_channel(result, matrix);
    result.seconds = seconds;
    if (note) result.notes.push_back(*note);
    if (!context_.auxiliary) command_.add_notes(result.notes);
    for (std::size_t i = 0; i < solution.rows.size() && !matrix.labels.empty(); ++i)
      result.prior.labels.push_back(matrix.labels[solution.rows[i]]);
    result.prior.rows = std::move(solution.rows);
  }

  /// Those of a channel's budgets that have no result yet.
  void record_unsolved(std::size_t k, Shortfall reason) {
    for (Result& result : std::span(results_).subspan(k * combinations_, combinations_)) {
      if (!result.prior.weights.empty()) continue;
      result = unsolved_result(reason);
      describe_channel(result, channels_[k]);
    }
  }

  /// What this leaves unsolved goes to the general solver.
  void solve_small_channels() {
    // A card that fails loses at most this many.
    constexpr std::size_t kAtOnce = 1 << 16;
    for (std::size_t next = 0; next < channels_.size() && !context_.stopped();) {
      std::vector<std::size_t> members;
      for (; next < channels_.size() && members.size() < kAtOnce; ++next) {
        if (is_small(channels_[next])) members.push_back(next);
      }
      if (!members.empty()) backends_.with_fallback([&] { solve_whole(members); });
    }
  }

  void solve_whole(std::span<const std::size_t> members) {
    std::vector<MatrixView> views(members.size());
    std::ranges::transform(members, views.begin(), [&](std::size_t k) -> MatrixView { return channels_[k]; });
    const double started = context_.seconds();
    double seconds_each = 0;
    const auto take = [&](Index i, SmallOutcome outcome) {
      if (i == 0) seconds_each = (context_.seconds() - started) / static_cast<double>(members.size());
      const auto note = outcome.worst_sum <= kExactSum
                            ? std::nullopt
                            : check_rows(channels_[members[i]], options_.normalize);
      if (outcome.solution) record(members[i], 0, std::move(*outcome.solution), {}, seconds_each, note);
    };
    Backend& host = backends_.host();
    const std::shared_ptr<Backend> card = backends_.card_for(workload_);
    solve_small_batch(card ? *card : host, host, views, goal_.tolerance, context_, take);
  }

  [[nodiscard]] std::uint64_t identity(const Matrix& matrix, const std::vector<double>& budgets) const {
    Digest digest;
    digest.add(std::span(&matrix.columns, 1)).add(std::span(matrix.values, stored_cells(matrix)));
    if (matrix.sparse())
      digest.add(std::span(matrix.row_starts, matrix.rows))
          .add(std::span(matrix.column_of, stored_cells(matrix)));
    for (const Cost& cost : options_.costs) digest.add<double>(cost.per_row);
    return digest.add<std::int32_t>(groups_).add<double>(budgets).value();
  }

  /// Rows are checked as they are loaded, so that a sound matrix is read only once. `sums` takes the verdict.
  [[nodiscard]] RowSource source_of(const Matrix& matrix, SumCheck& sums) const {
    const auto load = [&](Backend& backend, std::span<const Index> rows) {
      try {
        std::unique_ptr<Channel> loaded = backend.upload(matrix, groups_, rows);
        if (!(loaded->shape().worst_sum <= kExactSum) && !sums.done)
          sums = {true, check_rows(matrix, options_.normalize)};
        return loaded;
      } catch (const InvalidRow& invalid) {
        check_rows(matrix, options_.normalize);
        throw InputError(fmt::format("{}: row {} is too large or too small to rescale", matrix.name,
                                     rows[invalid.row] + 1));
      }
    };
    const double cells_per_row = static_cast<double>(stored_cells(matrix)) / static_cast<double>(matrix.rows);
    // Where a sparse matrix is slow, that is for its many short steps, which one machine takes best.
    return {.rows = matrix.rows,
            .load = load,
            .most_row_bytes = (sizeof(double) + sizeof(Run)) * (cells_per_row + 1),
            .is_matrix = true,
            .cells_to_share = matrix.sparse() ? 0 : stored_cells(matrix),
            .method = goal_.method};
  }

  void solve_channel(std::size_t k, bool on_host) {
    const Matrix& matrix = channels_[k];
    double started = context_.seconds();
    SumCheck sums;
    std::unique_ptr<Channel> channel;
    const auto opened = [&]() -> Channel& {
      if (channel && (!channel->needs_audit() || backends_.card_in_use())) return *channel;
      channel.reset();
      channel = backends_.open(source_of(matrix, sums), on_host ? nullptr : backends_.card_for(workload_));
      if (context_.on_channel) context_.on_channel(*channel);
      return *channel;
    };

    // Each budget starts from the last. Where sweeps dominate, several go together and share them.
    std::vector<Solution> found;
    for (Index first = 0; first < combinations_; first += std::ssize(found)) {
      if (first > 0) context_.throw_if_stopped();
      const bool share = first > 0 && channel->shape().cells > kCellsWorthSharing &&
                         options_.checkpoint.empty() && goal_.method == Method::kAuto;
      std::vector<std::vector<RowConstraint>> problems(share ? smaller(kSharedBudgets, combinations_ - first)
                                                             : 1);
      for (Index i = 0; i < std::ssize(problems); ++i) problems[i] = constraints_of(first + i);
      solve_resumably(
          context_, [&] { return identity(matrix, budgets_of(problems[0])); },
          found.empty() ? nullptr : &found.back(),
          [&](const RunContext& keeping, const Solution* start) {
            found = solve_together(opened(), problems, goal_, keeping, start);
          });
      const double now = context_.seconds(),
                   seconds = (now - std::exchange(started, now)) / static_cast<double>(found.size());
      for (Index i = 0; i < std::ssize(found); ++i)
        record(k, first + i, found[i], budgets_of(problems[i]), seconds, sums.note);
    }
  }

  [[nodiscard]] std::vector<RowConstraint> constraints_of(Index combination) const {
    std::vector<RowConstraint> constraints(options_.costs.size());
    for (Index c = std::ssize(constraints) - 1; c >= 0; --c) {
      const Cost& cost = options_.costs[c];
      constraints[c] = {cost.per_row, cost.budgets[combination % std::ssize(cost.budgets)],
                        constraints.size() == 1 ? "`cost`" : fmt::format("`cost` {}", c + 1)};
      combination /= std::ssize(cost.budgets);
    }
    return constraints;
  }

  std::span<const Matrix> channels_;
  const CapacityOptions& options_;
  Command& command_;
  const RunContext& context_;
  BackendPool& backends_ = *context_.backends;
  std::vector<std::int32_t> groups_;
  Goal goal_;
  Index combinations_;
  Workload workload_;
  std::vector<Result> results_;
};

}  // namespace

std::vector<Result> solve_matrices(std::span<const Matrix> channels, const CapacityOptions& options,
                                   Command& command, const RunContext& context) {
  return Batch(channels, options, command, context).run();
}

}  // namespace pirp

#include "host/api/observed_inputs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/api/check_matrix.hpp"
#include "host/api/matrix_batch.hpp"
#include "host/io/format/strings.hpp"

namespace pirp {
namespace {

template <class T>
std::vector<T> at_rows(const std::vector<T>& per_row, std::span<const Index> rows) {
  std::vector<T> picked;
  for (const Index row : per_row.empty() ? rows.first(0) : rows) picked.push_back(per_row[row]);
  return picked;
}

}  // namespace

ObservedInputs::ObservedInputs(const Matrix& all, std::vector<Index> seen, CapacityOptions options,
                               Command& command)
    : all_(all),
      seen_(std::move(seen)),
      options_(std::move(options)),
      command_(command),
      auxiliary_(command.context().for_auxiliary_solve()) {
  options_.normalize = true;
  for (Cost& cost : options_.costs) cost.per_row = at_rows(cost.per_row, seen_);
  auxiliary_.on_iteration = nullptr;  // Hundreds of resamples would bury the trace.
}

std::string ObservedInputs::note_on_unseen() const {
  constexpr size_t kMostNamed = 5;
  std::vector<std::string> names;
  for (Index row = 0; row < all_.rows && names.size() < kMostNamed; ++row) {
    if (std::ranges::binary_search(seen_, row)) continue;
    names.push_back(all_.labels.empty() ? fmt::format("row {}", row + 1) : io::in_quotes(all_.labels[row]));
  }
  const Index unseen = all_.rows - std::ssize(seen_);
  return fmt::format("{} no observations, and {} left out: {}{}.",
                     unseen == 1 ? "One input has" : fmt::format("{} inputs have", unseen),
                     unseen == 1 ? "was" : "were", fmt::join(names, ", "),
                     unseen > std::ssize(names) ? ", ..." : "");
}

std::vector<Result> ObservedInputs::solve(Matrix counts, std::vector<Index> groups) const {
  CapacityOptions options = options_;
  options.groups = std::move(groups);
  counts.name = all_.name;
  counts.read = all_.read;
  counts.labels = at_rows(all_.labels, seen_);
  std::vector<Result> results = solve_matrices({&counts, 1}, options, command_, command_.context());
  for (Result& result : results) {
    result.inputs = all_.rows;
    for (Index& row : result.prior.rows) row = seen_[row];
    if (std::ssize(seen_) < all_.rows) result.notes.push_back(note_on_unseen());
  }
  return results;
}

estimate::Workspace ObservedInputs::workspace() const {
  const auto solve_quietly = [this](std::span<const Matrix> channels, const std::vector<Index>& groups) {
    CapacityOptions options{.groups = groups, .costs = options_.costs, .normalize = true};
    options.tolerance = estimate::kSolverTolerance;
    std::vector<Result> results = solve_matrices(channels, options, command_, auxiliary_);
    auxiliary_.throw_if_stopped();
    return results;
  };
  BackendPool& backends = *auxiliary_.backends;
  return {auxiliary_, solve_quietly, count_budgets(options_, 1), options_.seed,
          static_cast<double>(backends.memory_budget(backends.host()))};
}

}  // namespace pirp

#include "pirp/capacity.hpp"

#include <algorithm>
#include <numeric>

#include "host/api/check_matrix.hpp"
#include "host/api/dealing.hpp"
#include "host/api/matrix_batch.hpp"
#include "host/api/observed_inputs.hpp"
#include "host/estimate/estimate.hpp"
#include "host/estimate/responses.hpp"
#include "host/io/read/matrix_storage.hpp"
#include "host/io/read/row_sums.hpp"
#include "solvers/problem.hpp"

namespace pirp {
namespace {

bool is_empty_row(const Matrix& matrix, Index row) {
  return std::ranges::all_of(values_of(matrix, row), [](double value) { return value == 0; });
}

std::vector<Index> rows_with_counts(const Matrix& matrix) {
  std::vector<Index> rows;
  for (Index row = 0; row < matrix.rows; ++row) {
    if (!is_empty_row(matrix, row)) rows.push_back(row);
  }
  return rows;
}

bool has_empty_row(const Matrix& matrix) {
  for (Index row = 0; row < matrix.rows; ++row) {
    if (is_empty_row(matrix, row)) return true;
  }
  return false;
}

bool is_whole(const Matrix& matrix) {
  for (Index row = 0; row < matrix.rows; ++row) {
    if (!std::ranges::all_of(values_of(matrix, row), [](double value) { return value == std::floor(value); }))
      return false;
  }
  return true;
}

/// A channel with an empty row is solved by itself, without that row.
std::vector<Result> solve_counts(std::span<const Matrix> channels, const CapacityOptions& options,
                                 Command& command) {
  if (std::ranges::none_of(channels, has_empty_row))
    return solve_matrices(channels, options, command, command.context());
  std::vector<Result> results;
  for (const Matrix& matrix : channels) {
    check_rows(matrix, true);
    const std::vector<Index> seen = rows_with_counts(matrix);
    const ObservedInputs inputs(matrix, seen, options, command);
    std::ranges::move(inputs.solve(io::select_rows(matrix, seen), options.groups),
                      std::back_inserter(results));
  }
  return results;
}

/// `results` are those of the table as read, one for each budget.
void add_estimates(std::span<Result> results, const Matrix& counts, const CapacityOptions& options,
                   Command& command) {
  const auto explain = [&](const std::string& cause) {
    for (Result& result : results) {
      result.notes.push_back("There is no estimate, since " + cause +
                             ". The capacity of a table of counts overstates that of the process behind it.");
    }
  };
  const double started = command.context().seconds();
  try {
    command.context().throw_if_stopped();
    const ObservedInputs inputs(counts, rows_with_counts(counts), options, command);
    const std::vector<Estimate> estimates =
        estimate::estimate_counts(counts, options.groups, inputs.workspace());
    for (size_t k = 0; k < results.size(); ++k) results[k].estimate = estimates[k];
  } catch (const estimate::TooLarge& limit) {
    explain(limit.cause);
  } catch (const Stopped& stopped) {
    explain("the run was stopped");
    for (Result& result : results) result.stop = Verdict(stopped.reason).stop();
  }
  for (Result& result : results)
    result.seconds += (command.context().seconds() - started) / static_cast<double>(results.size());
  command.add_notes(results[0].notes);
}

}  // namespace

Report capacity(std::span<const Matrix> channels, const CapacityOptions& options) {
  const Index budgets = count_budgets(options, std::ssize(channels));
  check_batch_size(channels.size(), options);
  for (const Matrix& matrix : channels) check_matrix(matrix, options);
  if (std::optional<Report> dealt = dealt_out(channels, options)) return std::move(*dealt);

  Command command(options);
  Report report;
  report.results = options.normalize ? solve_counts(channels, options, command)
                                     : solve_matrices(channels, options, command, command.context());
  for (size_t k = 0; k < channels.size() && options.normalize && options.estimate; ++k) {
    if (!is_whole(channels[k])) continue;
    const std::span own = std::span(report.results).subspan(k * budgets, budgets);
    add_estimates(own, channels[k], options, command);
    if (channels.size() == 1) own.back().responses = estimate::responses_of(channels[k]);
  }
  command.sign(report);
  return report;
}

}  // namespace pirp

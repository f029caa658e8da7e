#include "pirp/observations.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "host/api/check_matrix.hpp"
#include "host/api/observed_inputs.hpp"
#include "host/estimate/estimate.hpp"
#include "host/estimate/responses.hpp"
#include "host/io/format/strings.hpp"
#include "host/io/read/list_margins.hpp"
#include "pirp/error.hpp"
#include "solvers/problem.hpp"

namespace pirp {
namespace {

std::string names_of(const std::vector<ObservedColumn>& columns, bool with_kinds = false) {
  constexpr size_t kMostNamed = 12;
  std::vector<std::string> names;
  for (const ObservedColumn& column : std::span(columns).first(smaller(columns.size(), kMostNamed))) {
    names.push_back(io::in_quotes(column.name));
    if (with_kinds && !column.categories.empty())
      names.back() += " (" + io::counted(std::ssize(column.categories), "category", "categories") + ")";
  }
  return fmt::format("{}{}", fmt::join(names, ", "), columns.size() > kMostNamed ? ", ..." : "");
}

std::string what_was_read(const Observations& list, const estimate::Sample& sample) {
  const auto total =
      static_cast<Index>(smaller(std::reduce(sample.counts.begin(), sample.counts.end()), 0x1p62));
  return fmt::format("{} of {} in {}, with {} in {}{}.{}{}", io::counted(total, "observation"),
                     io::counted(std::ssize(sample.labels), "input"), names_of(list.input),
                     io::counted(std::ssize(list.output), "output"), names_of(list.output, true),
                     list.given.empty() ? "" : ", given " + names_of(list.given),
                     list.read.empty() ? "" : " ", list.read);
}

void check_costs(const Matrix& inputs, const CapacityOptions& options) {
  for (const Cost& cost : options.costs) {
    if (std::ssize(cost.per_row) == inputs.rows) continue;
    throw InputError(
        fmt::format("there are {} inputs, but `cost` has {} costs", inputs.rows, cost.per_row.size()));
  }
}

std::vector<Result> estimate_list(const Observations& list, const CapacityOptions& options,
                                  Command& command) {
  const estimate::Sample sample = estimate::make_sample(list, command.context());
  io::refuse_margins(list);
  const Matrix all{{std::ssize(sample.labels)}, {}, list.name, sample.labels, {}, {},
                   what_was_read(list, sample)};
  check_costs(all, options);
  const ObservedInputs inputs(all, sample.seen, options, command);
  const auto [table, estimates] = estimate::estimate_sample(sample, inputs.workspace());
  std::vector<Result> results = inputs.solve(to_matrix(table), table.groups());
  for (size_t k = 0; k < results.size(); ++k) {
    results[k].estimate = estimates[k];
    if (sample.incomplete_rows == 0) continue;
    results[k].notes.push_back(fmt::format("{} with a missing value {} left out.",
                                           io::counted(sample.incomplete_rows, "row"),
                                           sample.incomplete_rows == 1 ? "was" : "were"));
  }
  results.back().responses = responses_of(sample);
  return results;
}

std::vector<Result> solve_list(const Observations& list, const CapacityOptions& options, Command& command) {
  const double started = command.context().seconds();
  std::vector<Result> results;
  try {
    results = estimate_list(list, options, command);
  } catch (const estimate::TooLarge& limit) {
    throw InputError(fmt::format("{}: there can be no estimate, since {}",
                                 list.name.empty() ? "the observations" : list.name, limit.cause));
  } catch (const Stopped& stopped) {
    results.assign(count_budgets(options, 1), unsolved_result(stopped.reason));
  }
  for (Result& result : results) {
    result.name = list.name;
    result.seconds = (command.context().seconds() - started) / static_cast<double>(results.size());
  }
  return results;
}

}  // namespace

Matrix inputs_of(const Observations& observations) {
  estimate::check_observations(observations);
  const auto& columns = observations.input;
  std::vector<std::string> labels =
      labels_of(estimate::code_jointly(columns, std::ssize(columns[0].values)), columns);
  return {{std::ssize(labels)}, {}, observations.name, std::move(labels)};
}

Report capacity(std::span<const Observations> lists, const CapacityOptions& options) {
  Command command(options);
  count_budgets(options, std::ssize(lists));
  check_batch_size(lists.size(), options);
  if (!options.groups.empty())
    throw InputError("`groups` is for a matrix. For a list of observations, pass `given`");
  Report report;
  for (const Observations& list : lists)
    std::ranges::move(solve_list(list, options, command), std::back_inserter(report.results));
  command.sign(report);
  return report;
}

}  // namespace pirp

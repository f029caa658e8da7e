#include "cli/capacity.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/terminal.hpp"
#include "cli/values.hpp"

namespace pirp::cli {
namespace {

/// The channel whose labels, of rows or of columns, stand for those of all: the first that has any.
const Matrix& labelled_channel(std::span<const Matrix> channels, std::vector<std::string> Matrix::*labels) {
  const Matrix* labelled = channels.data();
  for (const Matrix& other : channels) {
    if ((labelled->*labels).empty() && !(other.*labels).empty()) labelled = &other;
    if (!(other.*labels).empty() && other.*labels != labelled->*labels) {
      throw InputError(
          fmt::format("{} and {} differ in their labels, so one file of costs or groups cannot serve both",
                      labelled->name, other.name));
    }
  }
  return *labelled;
}

/// With the costs and the groups, which are matched to the channels' labels.
CapacityOptions capacity_options(const Arguments& arguments, const Options& common,
                                 std::span<const Matrix> channels) {
  CapacityOptions options{common};
  options.normalize = arguments.normalize;
  options.estimate = !arguments.no_estimate;
  if (!arguments.groups.empty())
    options.groups = read_groups(arguments.groups, labelled_channel(channels, &Matrix::column_labels));
  for (size_t k = 0; k < arguments.costs.size(); ++k) {
    options.costs.push_back({read_costs(arguments.costs[k], labelled_channel(channels, &Matrix::labels)),
                             number_list("--budget", arguments.budgets[k])});
  }
  return options;
}

Report of_matrices(const Arguments& arguments, const Options& common) {
  const ReadOptions reading{.transpose = arguments.transpose,
                            .header = arguments.header,
                            .labels = arguments.labels,
                            .totals = arguments.totals,
                            .normalize = arguments.normalize};
  std::vector<Matrix> channels;
  for (const auto& path : arguments.inputs)
    std::ranges::move(read_matrices(path, reading), std::back_inserter(channels));
  return supervised(capacity_options(arguments, common, channels),
                    [&](const auto& with) { return capacity(channels, with); });
}

Report of_observations(const Arguments& arguments, const Options& common) {
  if (arguments.transpose || arguments.labels || arguments.totals || arguments.no_estimate ||
      !arguments.groups.empty()) {
    throw InputError(
        "--transpose, --labels, --totals, --no-estimate and --groups are for a matrix, and not for a "
        "list of observations. To condition on a column, pass --given");
  }
  const ObservationOptions columns{arguments.input,      arguments.output, arguments.given,
                                   arguments.categories, arguments.count,  arguments.header};
  std::vector<Observations> lists;
  std::vector<Matrix> inputs;
  for (const auto& path : arguments.inputs) {
    lists.push_back(read_observations(path, columns));
    if (!arguments.costs.empty()) inputs.push_back(inputs_of(lists.back()));
  }
  return supervised(capacity_options(arguments, common, inputs),
                    [&](const auto& with) { return capacity(lists, with); });
}

}  // namespace

Report run_capacity(const Arguments& arguments, const Options& common) {
  if (arguments.costs.size() != arguments.budgets.size())
    throw InputError("each --cost needs one --budget, and each --budget one --cost");
  const bool names_columns =
      !(arguments.input.empty() && arguments.output.empty() && arguments.given.empty() &&
        arguments.categories.empty() && arguments.count.empty());
  return names_columns ? of_observations(arguments, common) : of_matrices(arguments, common);
}

}  // namespace pirp::cli

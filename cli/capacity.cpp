#include "cli/capacity.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/terminal.hpp"
#include "cli/values.hpp"

namespace pirp::cli {
namespace {

/// With the costs and the groups, which are matched to the channels' labels.
CapacityOptions capacity_options(const Arguments& arguments, const Options& common,
                                 std::span<const Matrix> channels) {
  CapacityOptions options{common};
  options.normalize = arguments.normalize;
  options.estimate = !arguments.no_estimate;
  if (!arguments.groups.empty()) options.groups = read_groups(arguments.groups, channels[0]);
  for (size_t k = 0; k < arguments.costs.size(); ++k) {
    options.costs.push_back(
        {read_costs(arguments.costs[k], channels[0]), number_list("--budget", arguments.budgets[k])});
  }
  for (const Matrix& other : channels) {
    const auto differ = [](const auto& a, const auto& b) { return !a.empty() && !b.empty() && a != b; };
    if ((!options.costs.empty() && differ(channels[0].labels, other.labels)) ||
        (!options.groups.empty() && differ(channels[0].column_labels, other.column_labels))) {
      throw InputError(
          fmt::format("{} and {} differ in their labels, so one file of costs or groups cannot serve both",
                      channels[0].name, other.name));
    }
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

#include "host/evaluate/host_channel.hpp"

#include "host/discretize/model_rows.hpp"
#include "host/numerics/prior_information.hpp"

namespace pirp::evaluation {

HostChannel::HostChannel(const model::Experiment& experiment, const model::Resolution& resolution,
                         const RunContext& context)
    : discretized(experiment.discretize(resolution)), rows(model::host_family(context, discretized)) {}

numerics::Approximation HostChannel::scores_and_information(const numerics::DiscreteMeasure& prior,
                                                            const Table& at,
                                                            const RunContext& context) const {
  // Beyond building the rows: a cell is scored and mixed, and a node may cost a Fisher information.
  constexpr double kWorkPerCell = 2, kWorkPerNode = 2000;
  const numerics::PriorInformation whole = numerics::information_of(prior, rows, context);
  numerics::Approximation found{numerics::scores_at(at, rows, whole.mixture, context)};
  found.values.push_back(whole.information);
  found.work = static_cast<double>(whole.cells) * (kWorkPerCell + discretized.work_per_cell) +
               static_cast<double>(prior.size()) * (kWorkPerNode + discretized.work_per_row);
  return found;
}

}  // namespace pirp::evaluation

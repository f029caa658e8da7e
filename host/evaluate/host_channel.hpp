#pragma once

#include "host/discretize/experiment.hpp"
#include "host/numerics/discrete_measure.hpp"
#include "host/numerics/refinement.hpp"

namespace pirp::evaluation {

/// An experiment's channel at one resolution, on the host. It refers to the experiment.
struct HostChannel {
  HostChannel(const model::Experiment& experiment, const model::Resolution& resolution,
              const RunContext& context);

  /// R at each of the points, and then the prior's information. The work is in vector operations, roughly.
  [[nodiscard]] numerics::Approximation scores_and_information(const numerics::DiscreteMeasure& prior,
                                                               const Table& at,
                                                               const RunContext& context) const;

  model::Discretized discretized;
  Family rows;
};

}  // namespace pirp::evaluation

// The information at each value of what is conditioned on: Clarke and Yuan's section 4.1.
#pragma once

#include "host/discretize/experiment.hpp"
#include "host/numerics/information.hpp"

namespace pirp::limits {

/// Values with no probability are left out. Throws NoAnswer if the channel is too large.
Evaluation::ByValue by_value(const model::Experiment& experiment, const model::Discretized& channel,
                             const Family& rows, const Cubature& prior, const RunContext& context);

/// Whether the values are quadrature nodes.
bool has_continuous_condition(const model::Experiment& experiment);

}  // namespace pirp::limits

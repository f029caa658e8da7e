// The information at each value s of what is conditioned on (Clarke and Yuan, 2004, section 4.1):
//
//     p(s) I(theta; T | S = s) = sum_theta w sum_t P log(P / Q)  -  sum_t m log(m / M),
//
// where t runs over the columns of the group s, and Q and M are the sums of P and m over them.
#pragma once

#include "host/evaluate/host_channel.hpp"
#include "pirp/report.hpp"

namespace pirp::evaluation {

/// Values with no probability are left out. Throws NotComputable if the channel is too large.
Evaluation::ByValue by_value(const model::Experiment& experiment, const HostChannel& host_channel,
                             const numerics::DiscreteMeasure& prior, const RunContext& context);

/// Whether the values are quadrature nodes.
bool has_continuous_condition(const model::Experiment& experiment);

}  // namespace pirp::evaluation

// The density that maximises H(w) + E g - I(theta; S) under the constraints, where g = E log |J_TS|^(1/2).
// That is concave in w, and stationary at the fixed point
//
//     w = exp(g - D(p_S(. | theta) || m_S) - lambda . (cost - budget)) / Z,
//
// where m_S is the law of S under w itself. Its maximum is log Z.
#pragma once

#include "common/backend.hpp"
#include "host/asymptotics/asymptotic_model.hpp"
#include "host/asymptotics/asymptotic_prior.hpp"

namespace pirp::asymptotics {

/// `side` gives the laws of S, and is empty where S says nothing. `start` is the density exp g. Throws
/// NotComputable.
AsymptoticPrior solve_fixed_point(const AsymptoticModel& model, const Family& side,
                                  std::shared_ptr<const Density> start);

}  // namespace pirp::asymptotics

// The log-likelihood of what is seen of a data set, with the other statistics integrated out.
#pragma once

#include "host/sampled/probes.hpp"

namespace pirp::sampled {

/// A log density, to be summed over its plate.
struct Factor {
  Expr log_density;
  Plate plate;
};

struct Likelihood {
  std::vector<Factor> factors;
  bool is_exact = true;  ///< What was integrated out are counts, value by value.
};

/// Of T and S, or of S alone. Each level has twice the nodes. Throws InputError, or at a level above 0
/// NotComputable, if those are too many.
Likelihood likelihood_of(const Chain& chain, const Probes& probes, bool sees_targets, int level);

}  // namespace pirp::sampled

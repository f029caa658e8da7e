// A censored continuous law has an atom at each end. Spreading each evenly over a spare interval gives the
// same experiment with a density, whose variable is only a code for the value.
#pragma once

#include "host/model/laws/law.hpp"

namespace pirp::model {

/// The continuous case of censored(), without its checks.
Law censored_density(const Law& law, const Tails& tails, const SymbolicInterval& ends);

}  // namespace pirp::model

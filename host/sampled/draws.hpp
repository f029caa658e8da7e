// The steps that draw a data set from a chain.
#pragma once

#include "host/sampled/probes.hpp"
#include "host/sampled/program_builder.hpp"

namespace pirp::sampled {

/// Normal noise, and the mean in its own standard deviations that it is added to.
struct NormalNoise {
  Index first = 0;  ///< Among the normal numbers.
  Plate plate;
  Index mean_slot = 0;  ///< The first of one for each row.
};

/// Returns the normal noise whose means the point alone sets. Throws InputError.
std::vector<NormalNoise> add_draws(const Chain& chain, const Probes& probes, ProgramBuilder& builder);

}  // namespace pirp::sampled

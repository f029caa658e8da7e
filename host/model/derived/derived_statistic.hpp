// Statistics that are functions of other statistics, in a model without observations.
#pragma once

#include "host/model/joint.hpp"

namespace pirp::model {

/// Adds a statistic that is a function of the outputs, and returns what later laws should use for it. One
/// that is integrated out adds nothing: it is only a name. Throws InputError.
Array add_derived_statistic(Joint& joint, const Statistic& statistic, const Scope& scope,
                            const Instance& instance);

/// Where such a statistic is a sum or difference of counts, it takes the place of one that nothing else
/// needs. That saves a dimension, and leaves a law with a normal limit. Unused outputs must be gone.
void eliminate_summands(Joint& joint);

/// Gives its central limit law to such a sum of independent counts, if it is all that is seen of them. For a
/// joint law whose counts are all large.
void approximate_sums(Joint& joint);

}  // namespace pirp::model

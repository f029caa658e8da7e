// What a model must satisfy before it has a Fisher information, or a limit in n.
#pragma once

#include "host/model/instance.hpp"

namespace pirp::asymptotics {

/// The parameters of interest, and then those that are integrated out under a continuous prior.
std::vector<int> unknowns(const model::Instance& instance);

/// Narrows the instance's region to the likely values of its nuisance parameters, and returns the likeliest.
/// Throws InputError if a law is invalid there.
model::Values check_laws(model::Instance& instance);

// These throw NotComputable.

/// There must be an n, and only the statistics may change with it.
void refuse_changes_with_n(const model::Spec& spec);

/// Neither the law's support nor one of its jumps may move with an unknown parameter.
void refuse_moving_support(const model::Law& law, const model::Instance& instance,
                           const model::Values& typical, const std::string& name);

}  // namespace pirp::asymptotics

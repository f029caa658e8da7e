// What a model must satisfy before it has a Fisher information, or a limit in n.
#pragma once

#include "host/model/instance.hpp"

namespace pirp::asymptotics {

inline constexpr const char* kTooRough = "the model has more steps or peaks than an integral can follow";

/// The parameters of interest, and then those that are integrated out under a continuous prior.
std::vector<int> unknowns(const model::Instance& instance);

/// Jeffreys' prior and its like are densities, so a grid counts as its whole range.
model::Spec without_grids(model::Spec spec);

/// A few values of every parameter, in no special place, and likely under their priors.
Table generic_parameters(const model::Instance& instance);

/// About so many, with corners of the domain among them.
Table spread_parameters(const model::Instance& instance, Index count);

/// Narrows the instance's region to the likely values of its nuisance parameters, and returns the likeliest.
/// Throws InputError if a law is invalid there.
model::Values check_laws(model::Instance& instance);

// These throw NotComputable.

/// Each parameter of interest must have a range.
void refuse_listed_parameters(const model::Instance& instance);

/// There must be an n, and only the statistics may change with it.
void refuse_changes_with_n(const model::Spec& spec);

/// No jump of the law may move with an unknown parameter, nor an end at which its density falls slowly.
void refuse_moving_support(const model::Law& law, const model::Instance& instance,
                           const model::Values& typical, const std::string& name);

}  // namespace pirp::asymptotics

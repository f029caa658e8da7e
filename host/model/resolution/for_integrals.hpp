// Readies a model for integrals over its parameters.
#pragma once

#include "common/run_context.hpp"
#include "host/model/instance.hpp"

namespace pirp::model {

/// Gives the parameters of interest their edges, for integrals over them. False if some cells are left
/// unresolved.
bool resolve_for_interest(Instance& instance, const RunContext& context);

/// Gives every parameter its edges, for integrals over them. With `mixes`, the laws themselves are averaged
/// over those that are integrated out. False if cells that matter are left unresolved.
bool resolve_for_integrals(Instance& instance, bool mixes, const RunContext& context);

}  // namespace pirp::model

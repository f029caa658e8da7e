// Readies a model for a search, whose starts are spread over the cells between edges too.
#pragma once

#include "common/run_context.hpp"
#include "host/model/instance.hpp"

namespace pirp::model {

/// Gives the axes of the domain their edges, where the parameters are few and all is a formula. Of a long
/// vector, a few rows stand for the rest.
void resolve_for_search(Instance& instance, const RunContext& context);

}  // namespace pirp::model

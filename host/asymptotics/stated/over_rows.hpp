// Checking and resolving a model whose vectors are too long to write out.
#pragma once

#include "common/run_context.hpp"
#include "host/model/instance.hpp"

namespace pirp::asymptotics {

/// Throws InputError if some row's law is invalid at one of these values of all parameters. Where
/// they `are_far_out`, an argument that has overflowed, or been rounded to about 0 or 1, is passed over.
void check_rows(const model::Instance& instance, const Table& parameters, bool are_far_out = false);

/// Gives each parameter edges between which no row's law hides a feature. False if there are too many, or the
/// parameters are. An enclosure covers many rows at once, through the extremes of their data.
bool resolve_over_rows(model::Instance& instance, const RunContext& context);

}  // namespace pirp::asymptotics

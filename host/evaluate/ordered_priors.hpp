// What `limit` reports of one member of a batch, on closed ranges or on open ones, with its joint prior.
#pragma once

#include "host/asymptotics/ordered/ordered_analysis.hpp"

namespace pirp::evaluation {

/// How much Jeffreys' prior is wanted. Under a conditional prior it takes a whole channel for each value.
enum class JeffreysWanted { kNo, kUnlessSlow, kYes };

/// At the given points, which may have the nuisance parameters too, or else on a grid. Throws InputError.
Limit limit_of(const model::Spec& spec, const model::Setting& setting, const Coordinates& at,
               const RunContext& context, JeffreysWanted jeffreys = JeffreysWanted::kUnlessSlow);

/// For a model with finite ranges, where a law is invalid or the limit's integral diverges: its priors if the
/// ranges are open, and that gives any.
std::optional<asymptotics::OrderedAnalysis> with_open_ends(const model::Spec& spec,
                                                           const model::Setting& setting,
                                                           const RunContext& context);

/// As Instance::given, for a model that may have no Instance.
Named<double> given_of(const asymptotics::OpenParameters& parameters);

/// Whether some parameter is averaged over, or integrated out.
bool has_nuisances(const model::Spec& spec);

}  // namespace pirp::evaluation

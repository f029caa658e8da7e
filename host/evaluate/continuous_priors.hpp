// A model's continuous priors, as `limit`, `converge`, `evaluate` and the exports ask for them and show them.
#pragma once

#include "host/asymptotics/analysis.hpp"

namespace pirp::evaluation {

/// Of the grid that a report shows if no points are named. It is 0 where a grid would show nothing, and then
/// a few scattered points only show the form of the result.
int default_points_per_axis(int dimension);
inline constexpr int kScatteredPoints = 5;

/// One member of the batch for each set of constants.
std::vector<model::Setting> settings_apart_from_n(const model::Spec& spec);

/// asymptotics::analyze(), with the channel to S built on the context's back ends.
asymptotics::Analysis continuous_priors(const model::Spec& spec, const model::Setting& setting,
                                        const RunContext& context, double most_work = kInfinity);
/// With Jeffreys' prior, and priors up to a constant, for a report at these points.
asymptotics::Analysis all_continuous_priors(const model::Instance& instance, const model::Setting& setting,
                                            const Coordinates& at, const RunContext& context);

/// It refers to the context.
asymptotics::Discretizer discretizer(const RunContext& context);

/// The priors as a report shows them: at the given points, or else on a grid.
Limit describe(const asymptotics::Analysis& analysis, const model::Instance& instance, const Coordinates& at);

/// What a report shows if the run was stopped first.
Limit describe(const Stopped& stopped, const Named<double>& given);

}  // namespace pirp::evaluation

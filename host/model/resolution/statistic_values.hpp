// The values that a statistic may take, over every combination of its parents' values.
#pragma once

#include "host/model/laws/law.hpp"
#include "host/model/resolution/combinations.hpp"

namespace pirp::model {

/// A prior's mass beyond exp(-this) changes no result.
inline constexpr double kLikelyTail = 22;
/// A continuous variable gets a value to each of its own scales out to tails of this depth.
inline constexpr double kMovingTail = 8;

/// A count gets the whole numbers in its range, and any other statistic one value to each of its own scales.
/// `sets` includes its parents. Unless it `moves_features`, a few combinations show enough of its range.
ValueSet statistic_values(const Law& law, std::span<const ValueSet> sets, bool moves_features,
                          const RunContext& context);

/// An axis that lists these values, of which there is at least one.
Axis listing(std::vector<double> values);

}  // namespace pirp::model

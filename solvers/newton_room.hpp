// Keeps Newton's method within the memory that a channel leaves of the run's budget. Half of that is for K
// and its factor, and half for the scaled copy of the rows that K is formed from.
#pragma once

#include "common/backend.hpp"
#include "common/run_context.hpp"

namespace pirp {

/// Newton's method takes no more rows than this, unless K is banded: with its factor it would pass 2 GB.
inline constexpr Index kLargestWorkingSet = 16'000;

/// Whether there is room for K of this many of the channel's rows.
bool newton_fits(const Shape& shape, Index rows, const RunContext& context);

/// The same for these rows, whose own band is measured where that could decide it.
bool newton_fits(Channel& channel, std::span<const Index> rows, const RunContext& context);

/// What a solve by Newton's method costs on the support, in passes over it.
double newton_cost_in_steps(const Shape& shape, double support);

/// Channel::select_for_newton(), in tiles where a copy of the rows would not fit.
std::unique_ptr<Channel> rows_for_newton(Channel& channel, std::span<const Index> rows,
                                         const RunContext& context);

}  // namespace pirp

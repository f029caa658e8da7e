// The two measurements behind "a share of the peak".
#pragma once

#include <optional>

#include "common/backend.hpp"

namespace pirp {

/// Bytes per second at which `threads` (0: one per core) read these numbers and do nothing with them.
double read_speed(std::span<const double> numbers, int threads);

/// The mean time of a sweep over about `seconds` of them, without what starting and ending an ascent cost.
/// Absent if the channel carries no information, since its ascent ends at once.
std::optional<double> sweep_seconds(Channel& channel, double seconds);

/// Numbers on huge pages where the system grants them, as NumPy's arrays and the back end's own rows are.
std::shared_ptr<double[]> large_array(Index count);

/// `count` seeded channels, one after another, whose rows are much like draws from a Dirichlet law.
/// The higher `sharpness`, the fewer outputs carry a row's mass.
std::vector<Matrix> random_channels(Index count, Index rows, Index columns, int sharpness);

}  // namespace pirp

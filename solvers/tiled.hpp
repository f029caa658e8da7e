// Channels that do not fit in memory.
#pragma once

#include "common/backend.hpp"

namespace pirp {

/// Makes the listed rows of a channel on some back end. It may be called for the same rows many times.
using RowLoader = std::function<std::unique_ptr<Channel>(std::span<const Index> rows)>;

std::vector<Index> row_range(Index first, Index last);

/// Loads from among the chosen rows, which it counts from 0.
RowLoader loader_of(std::span<const Index> chosen, RowLoader load);

/// Loads `tile_rows` rows at a time, afresh for each pass. It stores a selection of up to half `byte_limit`.
std::unique_ptr<Channel> tiled(RowLoader load, const Shape& shape, Index tile_rows, Index byte_limit);

/// All `rows` rows: stored if they fit in `byte_limit` and in the back end. Otherwise those that do not fit
/// go to `overflow`, or without one all are loaded afresh, a tile at a time, for each sweep. `most_bytes`
/// bounds their size from above, so that small channels skip the estimate.
std::unique_ptr<Channel> open_channel(Index rows, const RowLoader& load, double most_bytes,
                                      const std::function<Index()>& byte_limit, Index tile_bytes,
                                      const RowLoader& overflow = {});

}  // namespace pirp

// K of more rows than memory holds at once. Each block of K needs only two blocks of rows.
#pragma once

#include "solvers/tiled.hpp"

namespace pirp {

/// Blocks much larger would widen K's band, and much smaller ones would be loaded too often.
inline constexpr Index kMostBlockRows = 48;

/// How far apart two rows can be whose blocks share a column.
Index blockwise_band(const Shape& shape, const RowLoader& load, Index block_rows);

/// Loads at most twice `block_rows` rows at a time, and no pair of blocks that share no column.
std::unique_ptr<Hessian> blockwise_hessian(const Shape& shape, const RowLoader& load, Index block_rows,
                                           const Mixture& mixture);

}  // namespace pirp

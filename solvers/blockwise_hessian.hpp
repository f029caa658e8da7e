// K of more rows than memory holds at once. Each block of K needs only two blocks of rows.
#pragma once

#include "solvers/tiled.hpp"

namespace pirp {

/// Loads at most twice `block_rows` rows at a time, and no pair of blocks that share no column.
std::unique_ptr<Hessian> blockwise_hessian(const Shape& shape, const RowLoader& load, Index block_rows,
                                           const Mixture& mixture);

}  // namespace pirp

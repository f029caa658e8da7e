// A channel that a card sweeps, and whose rows the host can make for itself.
//
// The card makes the passes over many rows. The host takes the few rows that Newton's method works on, and
// those that an audit checks, from the matrix or the model. So nothing crosses the bus but vectors, and no
// step of Newton's waits for the card.
#pragma once

#include "solvers/tiled.hpp"

namespace pirp {

/// Whether Newton's steps on so many rows of a channel are faster on the card after all.
using NewtonOnCard = std::function<bool(const Shape& shape, Index rows)>;

/// Every call throws BackendError if the card returns what no channel could give.
std::unique_ptr<Channel> offloaded(std::unique_ptr<Channel> on_card, RowLoader on_host,
                                   NewtonOnCard newton_on_card);

}  // namespace pirp

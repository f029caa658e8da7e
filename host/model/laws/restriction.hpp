// Truncation and censoring of the law of one number. Both are purely symbolic: an end may be any formula, and
// may turn out to be infinite. What the ends must satisfy is added to the law's checks.
#pragma once

#include "host/model/laws/law.hpp"

namespace pirp::model {

/// The law given that the value lies between the ends, which belong to the interval. If the law has no
/// tails_of(), the result is not normalised.
Law truncated(const Law& law, const SymbolicInterval& ends);

/// The same without the checks, for a law with tails. It is of no use where the interval has no mass.
Law conditioned(const Law& law, const Tails& tails, const SymbolicInterval& ends);

/// A count is clamped to the ends. For a continuous law, the mass beyond each end is spread evenly over a
/// spare interval that is the same for all values of the parents, and Law::value() is the clamped value. None
/// if the law has no tails_of().
std::optional<Law> censored(const Law& law, const SymbolicInterval& ends);

}  // namespace pirp::model

// Summing and normalising weights, which may be held as logarithms.
//
//     log sum exp(x_i) = top + log sum exp(x_i - top),   top = max x_i
//
// The largest term on the right is 1, so the sum neither overflows nor vanishes.
#pragma once

#include <span>

namespace pirp::numerics {

/// Minus infinity for no terms, and NaN if any term is.
double log_sum_exp(std::span<const double> logs);

/// Scales the weights to sum to 1, and returns their former sum. If that is not positive and finite, they are
/// left as they were.
double normalize_weights(std::span<double> weights);

/// Turns logarithms into weights that sum to 1, and returns their log_sum_exp(). If that is not finite, the
/// weights mean nothing.
double normalize_log_weights(std::span<double> logs);

}  // namespace pirp::numerics

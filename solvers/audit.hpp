// The host's check of what a card computed. No bound is printed on a card's word alone.
//
// For a prior w, the host makes the support's rows afresh, and from them the mixture m and lower = w.R. The
// card then scores every row under that m, and the host scores again the highest rows, which set the upper
// bound, and a random sample of the others, which shows a card that scores some rows too low.
#pragma once

#include "solvers/problem.hpp"

namespace pirp {

/// The two round a model's cells differently, by up to about n times the machine's epsilon. Numbers that lie
/// further apart than this, relative to the larger of 1 and their size, show a fault.
inline constexpr double kAgreement = 1e-7;

/// Throws BackendError, naming `what`, unless the two agree.
void require_agreement(const char* what, double card, double host);

/// The stopping rule widens with the largest |h|, which no true row has above log(outputs). Throws
/// BackendError.
void require_possible_entropy(double largest_entropy, Index outputs);

/// About `wanted` of [0, count), ascending: one at random from each of so many equal stretches. So a fault
/// that spans two stretches cannot be missed.
std::vector<Index> stratified_sample(Index count, Index wanted, std::uint64_t seed);

/// Checks `scores`, which are the card's R less `prices` (if any), and leaves the host's numbers where it has
/// them. The others are raised by the most that the card fell short on those. Throws BackendError.
void audit_scores(Channel& channel, const Mixture& mixture, std::span<const double> prices,
                  std::span<double> scores);

/// The bounds that a prior on the channel's rows really has. Throws BackendError.
Bounds audit_prior(Channel& channel, const Solution& prior, std::span<const double> prices);

}  // namespace pirp

// Estimates of how long a job takes on the host and on a card, from which `--device auto` chooses.
#pragma once

#include "common/backend_pool.hpp"
#include "common/cuda_module.hpp"

namespace pirp {

struct Host {
  int cores = 1;
  Index memory_bytes = INT64_MAX;
};

/// How far this process has got with the card. Each step costs time, once.
enum class CardState { kUnseen, kDescribed, kStarted };

/// The estimates are rough, so the card must promise to be this many times as fast.
inline constexpr double kRequiredGain = 1.5;

/// Whether the card should finish `gain` times as fast as the host.
bool card_pays_off(const Workload& workload, const Host& host, const cuda::Card& card, CardState state,
                   double gain = kRequiredGain);

/// Whether the best of cards would pay off, and finding a poor one would waste little.
bool worth_asking_for_card(const Workload& workload, const Host& host, CardState state,
                           double gain = kRequiredGain);

/// Whether the card should form and factor K for so many rows of a channel. It does so densely, and with a
/// few round trips in each step, so that takes many rows which are nearly dense.
bool newton_pays_off(const Shape& shape, Index rows, const Host& host, const cuda::Card& card);

}  // namespace pirp

#include "solvers/small_batch.hpp"

#include <algorithm>
#include <numeric>

#include "pirp/error.hpp"
#include "solvers/audit.hpp"
#include "solvers/sweeps.hpp"

namespace pirp {
namespace {

/// Checking a channel costs the host a tenth of solving it. Batches of up to the second number are checked
/// in full.
constexpr Index kOneChannelIn = 32, kLeastChecked = 256;

/// Replaces the card's numbers by the host's.
void audit_channel(Backend& host, const MatrixView& matrix, std::span<const double> weights,
                   SmallSolution& found) {
  std::unique_ptr<Channel> channel;
  try {
    channel = host.upload(matrix, {}, {});
  } catch (const InvalidRow&) {
    throw BackendError("it solved a channel that has an invalid row");
  }
  Mixture mixture;
  std::vector<double> scores(weights.size());
  channel->mix(weights, mixture);
  channel->score(mixture, scores);
  const double lower = std::inner_product(scores.begin(), scores.end(), weights.begin(), 0.0);
  const double upper = std::ranges::max(scores);
  require_agreement("the lower bound", std::exchange(found.lower, lower), lower);
  require_agreement("the upper bound", std::exchange(found.upper, upper), upper);
  found.worst_sum = channel->shape().worst_sum;
  found.largest_entropy = channel->shape().largest_entropy;
}

/// Every result must be possible, and those of a sample must be right.
void audit_batch(Backend& host, std::span<const MatrixView> channels, std::span<SmallSolution> found,
                 const std::function<std::span<const double>(Index)>& weights_of) {
  const Index count = std::ssize(channels);
  for (Index k = 0; k < count; ++k) {
    if (!found[k].converged) continue;
    const std::span<const double> weights = weights_of(k);
    if (!(std::ranges::min(weights) >= 0)) throw BackendError("it gave a negative weight");
    require_agreement("the sum of a prior's weights", std::accumulate(weights.begin(), weights.end(), 0.0),
                      1);
    require_possible_entropy(found[k].largest_entropy, channels[k].columns);
  }
  for (const Index k : stratified_sample(count, larger(kLeastChecked, count / kOneChannelIn), count)) {
    if (found[k].converged) audit_channel(host, channels[k], weights_of(k), found[k]);
  }
}

std::optional<Solution> certified(const SmallSolution& found, std::span<const double> weights,
                                  double tolerance, const RunContext& context) {
  if (!found.converged) return std::nullopt;
  CertificateGate gate(StopRule::of(tolerance, found.largest_entropy), context);
  gate.sweeps = found.sweeps;
  gate.newton_steps = found.newton_steps;
  Solution prior = support_of(weights);
  prior.lower = found.lower;
  prior.upper = found.upper;
  if (!gate.offer("whole", std::move(prior))) return std::nullopt;
  return gate.close();
}

}  // namespace

bool is_small(const MatrixView& matrix) {
  return !matrix.sparse() && matrix.rows <= kSmallRows && matrix.columns <= kSmallColumns;
}

void solve_small_batch(Backend& backend, Backend& host, std::span<const MatrixView> channels,
                       double tolerance, const RunContext& context,
                       const std::function<void(Index, SmallOutcome)>& take) {
  std::vector<Index> first_weights{0};
  for (const MatrixView& channel : channels) first_weights.push_back(first_weights.back() + channel.rows);
  std::vector<SmallSolution> found(channels.size());
  std::vector<double> weights(first_weights.back());
  const auto weights_of = [&](Index k) {
    return std::span<const double>(weights).subspan(first_weights[k], channels[k].rows);
  };
  const auto go_on = [&](Index done) {
    const SmallSolution& last = found[done - 1];
    if (context.on_progress) context.on_progress({last.lower, last.upper, last.sweeps, context.seconds()});
    return !context.stopped();
  };

  backend.solve_small(channels, tolerance, found, weights, go_on);
  if (&backend != &host) audit_batch(host, channels, found, weights_of);
  const RunContext only_traced{.clock = context.clock, .on_iteration = context.on_iteration};
  for (Index k = 0; k < std::ssize(channels); ++k)
    take(k, {certified(found[k], weights_of(k), tolerance, only_traced), found[k].worst_sum});
  go_on(std::ssize(channels));
}

}  // namespace pirp

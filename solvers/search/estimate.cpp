// The information is the mean, over data sets from the prior's mixture, of the posterior's divergence from
// the prior. That has the same mean as log(p / m) under the atom that made the data, and far less noise.
//
// Each atom gets its own data sets, in several independent scramblings, whose spread gives the standard
// error.
//
// Where nodes stand for what is integrated out, the data still come from the true model. The mean of log(p /
// m) is then a lower bound, which falls far short if the nodes lie too far apart. If they do not, twice the
// nodes show what error is left.
#include "solvers/search/estimate.hpp"

#include <algorithm>
#include <bit>
#include <numbers>

#include "common/backend_pool.hpp"
#include "host/numerics/not_computable.hpp"
#include "solvers/search/sampler.hpp"

namespace pirp::search {
namespace {

/// The fewer the atoms, the more scramblings each needs for the standard error to be well known itself.
constexpr int kScramblings = 16, kLeastScramblings = 4, kMostScramblings = 64;
constexpr Index kScramblingsInAll = 2048;
/// So many scramblings are repeated on twice the nodes.
constexpr int kPaired = kLeastScramblings;
/// In one run.
constexpr double kMostCells = 1e11, kMostDraws = 1 << 28;
/// The share of the wanted standard error by which leaving out far atoms may bias the information.
constexpr double kHarmlessBias = 0.25;
/// A difference of so many standard errors is no accident.
constexpr double kSignificant = 4;

Estimate weighted_sum(std::span<const Replicates> parts, std::span<const double> weights) {
  double mean = 0, variance = 0;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    mean += weights[i] * parts[i].mean();
    variance += weights[i] * weights[i] * parts[i].variance();
  }
  return {mean, std::sqrt(variance)};
}

struct Run {
  Estimate information, shortfall;
  double paired = 0;  ///< The information in the scramblings that are repeated.
  double cells = 0, columns = 0;
};

Run run_all(Sampler& sampler, std::span<const double> weights, int draws, int scramblings) {
  std::vector<Replicates> divergences(weights.size()), shortfalls(weights.size());
  double paired = 0;
  for (int scrambling = 0; scrambling < scramblings; ++scrambling) {
    const Sampler::Means means = sampler.run(draws, scrambling);
    for (std::size_t i = 0; i < weights.size(); ++i) {
      divergences[i].add(means.divergence[i]);
      shortfalls[i].add(smaller(means.shortfall[i], kLargestLogRatio));
      if (scrambling < kPaired) paired += weights[i] * means.divergence[i] / kPaired;
    }
  }
  const double columns = sampler.columns * scramblings;
  Estimate information = weighted_sum(divergences, weights);
  // Data sets so rare that none was drawn would show in no spread.
  information.standard_error = std::hypot(information.standard_error, 1 / columns);
  return {information, weighted_sum(shortfalls, weights), paired, sampler.cells * scramblings, columns};
}

double integration_error(const DiscreteMeasure& prior, const Run& run, int draws, double harmless_bias,
                         const EstimateRequest& request) {
  if (request.model.is_exact(request.level)) return 0;
  const double gross =
      run.shortfall.mean > kSignificant * run.shortfall.standard_error ? run.shortfall.mean : 0;
  const auto difference_from = [&](int level) {
    Sampler other(prior, 0, level, request);
    other.widen_if_biased(harmless_bias);
    return std::abs(run_all(other, prior.weights, draws, kPaired).paired - run.paired);
  };
  // If each level halves the error, twice the difference from the next is all of it.
  if (has_level(request.model, request.level + 1))
    return larger(gross, 2 * difference_from(request.level + 1));
  return request.level > 0 ? larger(gross, difference_from(request.level - 1)) : kInfinity;
}

}  // namespace

EstimatedInformation estimate_information(const DiscreteMeasure& prior, const WantedError& wanted,
                                          const EstimateRequest& request) {
  // Sobol's points often do better than the root of their number, so the draws grow by this factor at most.
  constexpr double kLargestGrowth = 16;
  // Aiming lower than is wanted keeps the stop from favouring runs whose spread is small by chance.
  constexpr double kAim = 0.7;
  // That of the usual tolerance stands in where any will do.
  constexpr double kUsualError = 1e-3;
  Sampler sampler(prior, 0, request.level, request);
  const double harmless = kHarmlessBias * smaller(wanted(1), kUsualError);
  const bool has_far_outcomes = sampler.widen_if_biased(harmless);
  const double most_draws =
      smaller(kMostDraws,
              static_cast<double>(request.context.backends->memory_budget(request.context.backends->host())) /
                  sizeof(double));
  const int scramblings =
      static_cast<int>(std::clamp<Index>(kScramblingsInAll / prior.size(), kLeastScramblings,
                                         std::isinf(wanted(1)) ? kScramblings : kMostScramblings));
  int draws = DrawRequest::kLeastDraws;
  Run run = run_all(sampler, prior.weights, draws, scramblings);
  while (!request.context.stopped()) {
    const double excess = run.information.standard_error / wanted(run.information.mean);
    const double growth = std::min(
        {std::pow(excess / kAim, 2), kLargestGrowth, kMostCells / run.cells, most_draws / run.columns});
    if (!(excess > 1) || growth < 2) break;
    const int more = sampler.draws_each *
                     static_cast<int>(std::bit_floor(static_cast<unsigned>(growth * std::numbers::sqrt2)));
    try {
      run = run_all(sampler, prior.weights, more, scramblings);
      draws = more;
    } catch (const Stopped&) {
      break;
    }
  }
  return {run.information,
          request.context.stopped() && !request.model.is_exact(request.level)
              ? kInfinity
              : integration_error(prior, run, draws, harmless, request),
          has_far_outcomes};
}

bool has_level(SampledModel& model, int level) {
  try {
    std::ignore = model.is_exact(level);
    return true;
  } catch (const numerics::NotComputable&) {
    return false;
  }
}

NodeLevel sufficient_level(const DiscreteMeasure& prior, const WantedError& wanted, EstimateRequest request) {
  for (; !request.model.is_exact(request.level); ++request.level) {
    const EstimatedInformation found = estimate_information(
        prior, [](double) { return kInfinity; }, request);
    request.context.throw_if_stopped();
    const double excess = found.integration_error / wanted(found.mean);
    if (excess <= 1 || !has_level(request.model, request.level + 1)) return {request.level, excess};
  }
  return {request.level};
}

std::vector<Estimate> estimate_scores(const DiscreteMeasure& prior, const Table& points, Index draws,
                                      const EstimateRequest& request) {
  if (points.size() == 0) return {};
  DiscreteMeasure all = prior;
  for (Index i = 0; i < points.size(); ++i) all.add(points[i], 0);
  Sampler sampler(all, prior.size(), request.level, request);
  const auto each = static_cast<int>(std::bit_ceil(static_cast<std::uint64_t>(
      std::clamp<Index>(draws / kScramblings, DrawRequest::kLeastDraws, 1 << 24))));
  std::vector<Replicates> scores(points.size());
  for (int scrambling = 0; scrambling < kScramblings; ++scrambling) {
    const Sampler::Means means = sampler.run(each, scrambling);
    for (Index i = 0; i < points.size(); ++i) scores[i].add(means.own[i]);
  }
  std::vector<Estimate> found;
  found.reserve(scores.size());
  // Where no atom could have made some of a point's data sets, R is infinite, and the sums are huge.
  constexpr double kEndless = 1e100;
  for (const Replicates& score : scores)
    found.push_back(score.mean() < kEndless ? Estimate{score.mean(), std::sqrt(score.variance())}
                                            : Estimate{kInfinity, 0});
  return found;
}

}  // namespace pirp::search

// A continuous prior becomes ever more nodes, until their information stops changing. It cannot seem to stop
// early: while the nodes lie too far apart, it grows with the logarithm of their number.
#include <algorithm>

#include "host/evaluate/measurement.hpp"
#include "solvers/search.hpp"

namespace pirp::evaluation {
namespace {

/// Shares of the allowed gap.
constexpr double kStandardError = 1 / kStandardErrorsInGap, kIntegrationError = 0.25;
/// Each rule has this many times the nodes of the one before.
constexpr double kGrowth = 3;
constexpr double kFirstNodes = 16, kMostNodes = 30'000;
/// A product of rules along more axes than this has too few nodes along each.
constexpr std::size_t kMostProductAxes = 3;
/// Together, nodes lighter than this over their number cannot matter.
constexpr double kNegligibleWeight = 1e-7;

DiscreteMeasure nodes_of(const AnyPrior& prior, int dimension, double count, std::uint64_t seed) {
  if (prior.draws && prior.axes.size() > kMostProductAxes)
    return prior.draws(static_cast<Index>(count), seed);
  const double each =
      std::ceil(std::pow(count, 1 / static_cast<double>(larger<std::size_t>(1, prior.axes.size()))));
  const DiscreteMeasure rule = prior.rule(Point(dimension, each));
  DiscreteMeasure kept = rule.restricted([&](std::span<const double>, double weight) {
    return weight * static_cast<double>(rule.size()) > kNegligibleWeight;
  });
  kept.normalize();
  return kept;
}

}  // namespace

Measurement measure_on_samples(search::SampledModel& model, const AnyPrior& prior, const Table& at,
                               double tolerance, const Simulator& simulator) {
  const auto share_of_gap = [&](double share) -> search::WantedError {
    return [=](double information) { return share * allowed_search_gap(tolerance, information); };
  };
  const auto dimension = static_cast<int>(model.domain.axes.size());
  search::EstimateRequest request{model, 0, simulator.seed, simulator.context};
  Measurement found{.simulated = true, .error = prior.is_discrete() ? 0 : kInfinity};
  DiscreteMeasure nodes;
  for (double count = kFirstNodes; nodes.size() == 0 || (count <= kMostNodes && !simulator.context.stopped());
       count *= kGrowth) {
    DiscreteMeasure finer = nodes_of(prior, dimension, count, child_seed(simulator.seed, nodes.size()));
    if (static_cast<double>(finer.size()) > kGrowth * kMostNodes && !prior.is_discrete()) break;
    if (finer.size() <= nodes.size()) continue;
    request.level = search::sufficient_level(finer, share_of_gap(kIntegrationError), request);
    const search::EstimatedInformation estimate =
        search::estimate_information(finer, share_of_gap(kStandardError), request);
    const double change = prior.is_discrete() ? 0
                          : nodes.size() == 0 ? kInfinity
                                              : std::abs(estimate.mean - found.information.mean);
    found.information = {larger(0.0, estimate.mean), estimate.standard_error};
    found.error = change + estimate.integration_error;
    nodes = std::move(finer);
    if (change <= share_of_gap(2 * kIntegrationError)(estimate.mean)) break;
  }
  if (nodes.size() == 0) throw NotComputable(kQuadratureTooLong);
  found.scores = search::estimate_scores(nodes, at, simulator.draws, request);
  return found;
}

}  // namespace pirp::evaluation

// A continuous prior becomes ever more nodes, until their information stops changing. It cannot seem to stop
// early: while the nodes lie too far apart, it grows with the logarithm of their number. In many dimensions
// the nodes are draws, and then the information is the mean over several sets of them.
#include <algorithm>

#include "host/evaluate/measurement.hpp"
#include "solvers/search.hpp"

namespace pirp::evaluation {
namespace {

/// Shares of the allowed gap.
constexpr double kStandardError = 1 / kStandardErrorsInGap, kIntegrationError = 0.25, kNodeError = 0.5;
/// Each rule has this many times the nodes of the one before.
constexpr double kGrowth = 3;
constexpr double kFirstNodes = 16, kFirstDraws = 128, kMostNodes = 30'000;
/// A product of rules along more axes than this has too few nodes along each.
constexpr std::size_t kMostProductAxes = 3;
constexpr int kLeastSets = 8, kMostSets = 1000;
/// Together, nodes lighter than this over their number cannot matter.
constexpr double kNegligibleWeight = 1e-7;

class SampledMeasurer {
 public:
  SampledMeasurer(search::SampledModel& model, const AnyPrior& prior, double tolerance,
                  const Simulator& simulator)
      : prior_(prior),
        tolerance_(tolerance),
        seed_(simulator.seed),
        request_{model, 0, simulator.seed, simulator.context},
        is_drawn_(prior.draws && prior.axes.size() > kMostProductAxes) {}

  Measurement run() {
    Measurement found{.simulated = true, .error = kInfinity};
    try {
      for (double count = is_drawn_ ? kFirstDraws : kFirstNodes;
           count <= kMostNodes && !refine(count, found);)
        count *= kGrowth;
    } catch (const Stopped&) {
      if (nodes_.size() == 0) throw;
    }
    if (nodes_.size() == 0) throw NotComputable(kQuadratureTooLong);
    return found;
  }

  [[nodiscard]] std::vector<Estimate> scores(const Table& at, Index draws) const {
    return request_.context.stopped() ? std::vector<Estimate>()
                                      : search::estimate_scores(nodes_, at, draws, request_);
  }

 private:
  [[nodiscard]] search::WantedError share_of_gap(double share) const {
    return share_of_search_gap(share, tolerance_);
  }

  DiscreteMeasure next_nodes(double count) {
    request_.seed = child_seed(seed_, sets_++);
    if (is_drawn_) return prior_.draws(static_cast<Index>(count), ~request_.seed);
    const double each =
        std::ceil(std::pow(count, 1 / static_cast<double>(larger<std::size_t>(1, prior_.axes.size()))));
    const DiscreteMeasure rule = prior_.rule(Point(request_.model.domain.axes.size(), each));
    DiscreteMeasure kept = rule.restricted([&](std::span<const double>, double weight) {
      return weight * static_cast<double>(rule.size()) > kNegligibleWeight;
    });
    kept.normalize();
    return kept;
  }

  /// Over sets of draws. It need be no more precise than its distance from the `coarser` information.
  search::EstimatedInformation mean_over_sets(double count, std::optional<double> coarser) {
    constexpr double kErrorsInChange = 5;
    search::Replicates sets;
    double integration_error = 0;
    const auto is_precise = [&] {
      const double error = std::sqrt(sets.variance());
      return !coarser || error <= larger(share_of_gap(kStandardError)(sets.mean()),
                                         std::abs(sets.mean() - *coarser) / kErrorsInChange);
    };
    while (sets.count() < kLeastSets || (sets.count() < kMostSets && !is_precise())) {
      request_.context.throw_if_stopped();
      const DiscreteMeasure nodes = next_nodes(count);
      if (nodes.size() == 0) throw NotComputable("too few draws from it lie where `where` holds");
      const search::EstimatedInformation one =
          search::estimate_information(nodes, share_of_gap(kInfinity), request_);
      sets.add(one.mean);
      integration_error += one.integration_error;
    }
    return {{sets.mean(), std::sqrt(sets.variance())}, integration_error / sets.count()};
  }

  /// True once no more nodes are needed, or affordable.
  bool refine(double count, Measurement& found) {
    DiscreteMeasure finer = next_nodes(count);
    if (!prior_.is_discrete() && static_cast<double>(finer.size()) > kGrowth * kMostNodes) return true;
    if (finer.size() <= nodes_.size()) return false;
    const std::optional<double> coarser =
        nodes_.size() > 0 ? std::optional(found.information.mean) : std::nullopt;
    request_.level = search::sufficient_level(finer, share_of_gap(kIntegrationError), request_).level;
    const search::EstimatedInformation estimate =
        is_drawn_ ? mean_over_sets(count, coarser)
                  : search::estimate_information(finer, share_of_gap(kStandardError), request_);
    // The bias of drawn nodes falls as their number grows, so half of the change is left.
    const double change =
        coarser ? std::abs(estimate.mean - *coarser) + found.information.standard_error : kInfinity;
    const double of_nodes = prior_.is_discrete() ? 0 : is_drawn_ ? change / 2 : change;
    found.information = {larger(0.0, estimate.mean), estimate.standard_error};
    found.error = of_nodes + estimate.integration_error;
    nodes_ = std::move(finer);
    const double allowed = allowed_search_gap(tolerance_, estimate.mean);
    return (of_nodes <= kNodeError * allowed &&
            (!is_drawn_ || estimate.standard_error <= kStandardError * allowed)) ||
           request_.context.stopped();
  }

  const AnyPrior& prior_;
  double tolerance_;
  std::uint64_t seed_, sets_ = 0;
  search::EstimateRequest request_;
  bool is_drawn_;
  DiscreteMeasure nodes_;
};

}  // namespace

Measurement measure_on_samples(search::SampledModel& model, const AnyPrior& prior, const Table& at,
                               double tolerance, const Simulator& simulator) {
  SampledMeasurer measurer(model, prior, tolerance, simulator);
  Measurement found = measurer.run();
  found.scores = measurer.scores(at, simulator.draws);
  return found;
}

}  // namespace pirp::evaluation

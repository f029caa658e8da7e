#include "host/evaluate/prior_comparison.hpp"

#include "host/evaluate/measurement.hpp"
#include "host/numerics/geometry.hpp"
#include "host/numerics/vectors.hpp"

namespace pirp::evaluation {
namespace {

using asymptotics::AsymptoticPrior;

/// The regret is wanted to this accuracy, for a second or two of work, and given if it is within the last.
constexpr RefinementGoal kRegretGoal{.tolerance = 1e-5, .budget = 2e9};
constexpr double kRoughRegret = 1e-3;
/// The first rule has 24 nodes on one axis, and half as many to an axis for each further one, down to 3.
constexpr double kFirstCountOnLine = 24, kLeastCount = 3;
/// From one n to the next, the nodes are expected to grow by at most this.
constexpr double kMostCountGrowth = 4;
/// A curve is taken to run straight from its nearest point to each of the next few, if that is this close.
constexpr std::size_t kNearestPoints = 6;
constexpr double kAdjacentOnCurve = 0.1;

/// The point of the limiting set that is nearest to an atom.
Point nearest_in_set(const AsymptoticPrior& prior, const Domain& domain, std::span<const double> atom) {
  std::vector<Point> set = prior.set;
  for (Point& point : set) {
    for (int k = 0; k < std::ssize(point); ++k) {
      if (!prior.collapses_along(k)) point[k] = atom[k];
    }
  }
  const auto from_atom = [&](const Point& point) { return scaled_distance(domain, point, atom); };
  std::ranges::sort(set, {}, from_atom);
  Point best = set[0];
  for (std::size_t j = 1; prior.set_dimension > 0 && j < std::min(set.size(), kNearestPoints); ++j) {
    // The foot of the perpendicular on the chord, by the law of cosines.
    const double a = from_atom(set[0]), b = from_atom(set[j]),
                 chord = scaled_distance(domain, set[0], set[j]);
    const double share = std::clamp((a * a - b * b) / (2 * chord * chord) + 0.5, 0.0, 1.0);
    const Point foot = interpolate(set[0], set[j], share);
    if (chord < kAdjacentOnCurve && from_atom(foot) < from_atom(best)) best = foot;
  }
  return best;
}

/// Along each axis.
std::vector<double> mean_distances_to_set(const AsymptoticPrior& prior, const Domain& domain,
                                          const DiscreteMeasure& atoms) {
  std::vector<double> means(atoms.points.width);
  for (Index i = 0; i < atoms.size() && !prior.set.empty(); ++i) {
    const Point foot = nearest_in_set(prior, domain, atoms.points[i]);
    for (std::size_t k = 0; k < means.size(); ++k)
      means[k] += atoms.weights[i] * std::abs(atoms.points[i][k] - foot[k]);
  }
  return means;
}

}  // namespace

PriorComparison::PriorComparison(const AsymptoticPrior& prior, int dimension)
    : prior_(prior),
      marginals_(dimension),
      counts_(dimension, std::max(kLeastCount, std::ldexp(kFirstCountOnLine, 1 - dimension))) {
  for (int k = 0; k < dimension; ++k) {
    for (const auto& piece : prior.pieces)
      marginals_[k].emplace_back(piece.weight, piece.density->marginal(k));
  }
}

Distance PriorComparison::distances(const DiscreteMeasure& atoms, const model::Instance& instance) const {
  Distance found;
  if (instance.n) found.expansion = prior_.capacity_expansion(*instance.n);
  if (!prior_.is_placed()) return found;

  const std::vector<double> to_set = mean_distances_to_set(prior_, instance.domain, atoms);
  for (int k = 0; k < instance.dimension; ++k) {
    const std::string& name = instance.parameters[k].name;
    const bool collapses = prior_.collapses_along(k);
    if (collapses) found.w1.emplace_back(name, to_set[k]);
    if (prior_.pieces.empty() || (collapses && !prior_.curved)) continue;
    const DistributionDistances apart = distances_between(DistributionFunction::of(atoms, k), marginals_[k]);
    if (!collapses) found.w1.emplace_back(name, apart.wasserstein);
    found.kolmogorov.emplace_back(name, apart.kolmogorov);
  }
  return found;
}

double PriorComparison::information(const HostChannel& channel, Index n, const RunContext& context) {
  // The nodes must be closer than a standard error, so they grow as the root of n. Start at half of that.
  Point start = counts_;
  if (last_n_ > 0) {
    const double growth = std::sqrt(static_cast<double>(n) / static_cast<double>(last_n_));
    for (double& count : start) count = std::max(kLeastCount, count * std::min(growth, kMostCountGrowth) / 2);
  }
  const auto integrate = [&](const Point& counts) {
    return channel.scores_and_information(prior_.rule(counts), {}, context);
  };
  const RefinedRule found = refine_node_counts(start, prior_.smooth_axes(), kRegretGoal, integrate, context);
  if (found.error > kRoughRegret) throw NotComputable(kQuadratureTooLong);
  counts_ = found.counts;
  last_n_ = n;
  return found.values[0];
}

double PriorComparison::information(search::SampledModel& model, double tolerance,
                                    const Simulator& simulator) const {
  const Measurement found =
      measure_on_samples(model, AnyPrior::of(prior_, model.domain), {}, tolerance, simulator);
  simulator.context.throw_if_stopped();
  if (found.error > tolerance) throw NotComputable(kQuadratureTooLong);
  return found.information.mean;
}

}  // namespace pirp::evaluation

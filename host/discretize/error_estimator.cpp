#include "host/discretize/error_estimator.hpp"

#include <algorithm>

#include "host/discretize/model_rows.hpp"

namespace pirp::model {
namespace {

/// A row of this many vector operations takes some 10 ms, and a solve builds thousands.
constexpr Index kMostWork = 1 << 24, kCheapWork = kMostWork / 16;
/// A rough variable gains little from each level, so its refinement ends sooner.
constexpr Index kMostRoughCells = 1 << 15;
constexpr int kMostLevels = 14;

constexpr Index kPointsBesideAtoms = 9;
/// Once the run is stopped, there is time only for a rough estimate.
constexpr Index kAtomsWhenStopped = 8;
/// A change of R at an atom lighter than this is undone by a change of its weight that costs no information,
/// so it counts in proportion to the weight.
constexpr double kLightWeight = 1e-6;

}  // namespace

DiscretizationErrorEstimator::DiscretizationErrorEstimator(const Experiment& experiment, const Table& atoms,
                                                           std::span<const double> weights,
                                                           PointFunction ceiling, const RunContext& context)
    : experiment_(experiment),
      ceiling_(std::move(ceiling)),
      context_(context),
      points_(atoms),
      weights_(weights.begin(), weights.end()) {
  if (context.stopped()) {
    points_.values.clear();
    for (Index i = 0; i < atoms.size(); i += 1 + atoms.size() / kAtomsWhenStopped)
      points_.push_back(atoms[i]);
    weights_.assign(points_.size(), 1.0 / static_cast<double>(points_.size()));
  }
  points_.push_back(experiment.instance().spread(kPointsBesideAtoms).values);
  weights_.resize(points_.size());
}

std::vector<DiscretizationErrorEstimator::Estimate> DiscretizationErrorEstimator::estimates(
    const Resolution& resolution) {
  const Scores& now = scores_at(resolution);
  std::vector<Estimate> all;
  for (const DiscretizedVariable& variable : experiment_.discretized_variables()) {
    const auto index = static_cast<int>(all.size());
    try {
      const Scores& finer = scores_at(resolution.refined(index));
      const bool affordable = resolution.level(index) < kMostLevels && finer.work <= kMostWork &&
                              (!variable.rough || finer.cells <= kMostRoughCells);
      const double error = 2 * largest_change(now, finer);
      all.push_back({error + variable.unresolved, affordable && error >= variable.unresolved});
    } catch (const CannotDiscretize&) {
      all.push_back(
          {2 * largest_change(now, scores_at(resolution.refined(index, -1))) + variable.unresolved, false});
    }
  }
  return all;
}

bool DiscretizationErrorEstimator::is_cheap(const Resolution& resolution) {
  return scores_at(resolution).work <= kCheapWork;
}

const DiscretizationErrorEstimator::Scores& DiscretizationErrorEstimator::scores_at(
    const Resolution& resolution) {
  std::vector<int> key = resolution.levels;
  key.resize(experiment_.discretized_variables().size());
  if (const auto found = known_.find(key); found != known_.end()) return found->second;

  const Discretized discretized = experiment_.discretize(resolution);
  const std::unique_ptr<Channel> channel = ModelRows(context_, discretized).on_host(points_);
  Scores scores{std::vector<double>(weights_.size()), channel->shape().cells / points_.size()};
  scores.work = scores.cells * discretized.work_per_cell + discretized.work_per_row;
  Mixture mixture;
  channel->mix(weights_, mixture);
  channel->score(mixture, scores.values);
  return known_[key] = std::move(scores);
}

/// Away from the atoms, a change in R matters only as far as it could lift R over its ceiling.
double DiscretizationErrorEstimator::largest_change(const Scores& a, const Scores& b) const {
  double most = 0;
  for (Index i = 0; i < points_.size(); ++i) {
    const double change = std::abs(a.values[i] - b.values[i]);
    const double headroom = std::max(0.0, ceiling_(points_[i]) - std::max(a.values[i], b.values[i]));
    most = std::max(most,
                    weights_[i] > 0 ? change * std::min(1.0, weights_[i] / kLightWeight) : change - headroom);
  }
  return most;
}

}  // namespace pirp::model

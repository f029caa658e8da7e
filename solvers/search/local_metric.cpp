// With the metric D + S'S, where D is diagonal and S has few rows, Woodbury's identity solves for a step:
//
//     step = E g - E S' (1 + S E S')^-1 S E g,    E = 1 / D on the free axes, and 0 on those that are held.
//
// A cut that is held is one more row of S, so long that no step crosses it.
#include "solvers/search/local_metric.hpp"

#include <algorithm>

#include "common/backend_pool.hpp"
#include "common/team.hpp"
#include "host/numerics/geometry.hpp"
#include "host/numerics/principal_axes.hpp"
#include "host/numerics/sobol.hpp"
#include "host/numerics/vectors.hpp"

namespace pirp::search {
namespace {

/// In standard errors: of one step, and of all the steps on one set of columns, which thin out further away.
constexpr double kLongestStep = 0.7, kFarthest = 1.8;
/// An axis that is s standard errors long bends by about s over its length, which this share of s damps.
constexpr double kDamping = 1;
/// An axis along which nothing changes at this point is taken to be this share as long as the longest.
constexpr double kLeastShareOfLongest = 1e-3;
/// Of the data sets whose scores give a metric, and of its rank.
constexpr int kDraws = 64, kMostRank = 24;
/// In shares of a width. A likelihood is linear in most coefficients, so rounding is all that limits this.
constexpr double kDifferenceStep = 1e-6, kLargestChange = 1e-3;
/// A cut's row is so long that a step crosses it by this share of what it otherwise would.
constexpr double kLeak = 1e-8;

/// For each point, its coefficients, and then those a short way along each axis. `steps` gets those ways, in
/// shares of the widths.
Table coefficients_beside(const Table& points, const Domain& domain, Simulator& simulator,
                          std::vector<double>& steps) {
  Table slopes;
  const Table own = simulator.coefficients(points, &slopes);
  const int dimension = points.width, terms = simulator.terms, sloped = simulator.simulation.sloped();
  Table all{sloped};
  for (Index first = 0; first < own.size(); first += terms) {
    for (Index list = first; list < first + terms; ++list) all.push_back(own[list].first(sloped));
    for (int axis = 0; axis < dimension; ++axis) {
      const auto slope = [&](Index list, int k) {
        return slopes[list][k * dimension + axis] * domain.axes[axis].width();
      };
      double& step = steps.emplace_back(kDifferenceStep);
      // A remainder is not linear in its inputs, and one of those may be steep, as a logarithm near 0 is.
      for (int k = simulator.simulation.features(); k < sloped; ++k)
        step =
            smaller(step, kLargestChange * larger(1.0, std::abs(own[first][k])) / std::abs(slope(first, k)));
      for (Index list = first; list < first + terms; ++list) {
        for (int k = 0; k < sloped; ++k) all.values.push_back(own[list][k] + step * slope(list, k));
      }
    }
  }
  return all;
}

/// For each point, the centred scores of its own data sets, over the root of their number.
std::vector<Table> scores_at(const Table& points, const Domain& domain, Simulator& simulator,
                             std::uint64_t seed, const RunContext& context) {
  const int dimension = points.width;
  const Sources sources = simulator.sources_on_nodes(points, seed);
  const int draws = larger(+DrawRequest::kLeastDraws, kDraws / sources.each), count = draws * sources.each;
  Pattern pattern;
  for (Index source = 0; source < sources.coefficients.size(); ++source) {
    for (int k = 0; k <= dimension; ++k)
      pattern.rows.push_back(static_cast<std::int32_t>(source / sources.each * (dimension + 1) + k));
    pattern.starts.push_back(std::ssize(pattern.rows));
  }
  std::vector<double> steps;
  Table cells = numerics::zeros(std::ssize(pattern.rows), draws);
  context.backends->host()
      .draw({simulator.simulation, sources.coefficients, draws, seed, numerics::sobol_directions(), false})
      ->read({coefficients_beside(points, domain, simulator, steps), simulator.terms, pattern}, 0,
             pattern.sources(), cells.values);

  std::vector<Table> all(points.size(), numerics::zeros(count, dimension));
  for (Index point = 0; point < points.size(); ++point) {
    for (int axis = 0; axis < dimension; ++axis) {
      double mean = 0;
      for (int i = 0; i < count; ++i) {
        const Index first = (point * sources.each + i / draws) * (dimension + 1);
        const double score =
            (cells[first + 1 + axis][i % draws] - cells[first][i % draws]) / steps[point * dimension + axis];
        mean += (all[point][i][axis] = std::isfinite(score) ? score : 0) / count;
      }
      for (int i = 0; i < count; ++i) all[point][i][axis] = (all[point][i][axis] - mean) / std::sqrt(count);
    }
  }
  return all;
}

}  // namespace

std::vector<LocalMetric> LocalMetric::at(const Table& points, SampledModel& model, Simulator& simulator,
                                         std::uint64_t seed, const RunContext& context) {
  constexpr Index kNumbersAtOnce = 1 << 17;
  const Index each = Index{points.width + 1} * simulator.terms * (simulator.simulation.sloped() + kDraws);
  const Index at_once = 1 + kNumbersAtOnce / each;
  std::vector<LocalMetric> metrics;
  for (Index first = 0; first < points.size(); first += at_once) {
    Table some{points.width};
    for (Index i = first; i < smaller(points.size(), first + at_once); ++i) some.push_back(points[i]);
    for (Table& scores : scores_at(some, model.domain, simulator, child_seed(seed, first), context))
      metrics.push_back({model, points[std::ssize(metrics)], std::move(scores)});
  }
  return metrics;
}

LocalMetric::LocalMetric(const SampledModel& model, std::span<const double> point, Table scores)
    : model_(&model), origin_(to_point(point)), damping_(point.size()), freedom_(point.size()) {
  const int dimension = scores.width;
  std::vector<double> lengths(dimension);
  for (Index i = 0; i < scores.size(); ++i) {
    for (int k = 0; k < dimension; ++k) lengths[k] += scores[i][k] * scores[i][k];
  }
  const double longest = std::sqrt(std::ranges::max(lengths));
  for (int k = 0; k < dimension; ++k) {
    const double length =
        longest > 0 ? larger(std::sqrt(lengths[k]), kLeastShareOfLongest * smaller(longest, 1e3)) : 1;
    damping_[k] = kDamping * length * smaller(1.0, length);
    for (Index i = 0; i < scores.size(); ++i) scores[i][k] /= std::sqrt(damping_[k]);
  }
  // What is left out adds less than the damping does.
  const double tolerance = 1 / std::sqrt(static_cast<double>(scores.size()));
  numerics::PrincipalAxes axes = numerics::principal_axes(std::move(scores), tolerance, kMostRank);
  roots_ = std::move(axes.directions);
  rank_ = roots_.size();
  for (int k = 0; k < dimension; ++k) {
    const double width = model.domain.axes[k].width() > 0 ? model.domain.axes[k].width() : 1;
    for (Index i = 0; i < rank_; ++i) roots_[i][k] *= axes.widths[i] * std::sqrt(damping_[k]) / width;
    damping_[k] /= width * width;
  }
}

double LocalMetric::length(std::span<const double> step) const {
  double squares = 0;
  for (Index i = 0; i < rank_; ++i) squares += std::pow(numerics::dot(roots_[i], step), 2);
  for (std::size_t k = 0; k < step.size(); ++k) squares += damping_[k] * step[k] * step[k];
  return std::sqrt(squares);
}

double LocalMetric::unit(int axis) const {
  double squares = damping_[axis];
  for (Index i = 0; i < rank_; ++i) squares += roots_[i][axis] * roots_[i][axis];
  return 1 / std::sqrt(squares);
}

void LocalMetric::factor() {
  const auto size = static_cast<int>(roots_.size());
  woodbury_ = {size, size};
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j <= i; ++j) {
      double entry = i == j ? 1 : 0;
      for (int k = 0; k < roots_.width; ++k) entry += roots_[i][k] * freedom_[k] * roots_[j][k];
      woodbury_.view().row(i)[j] = entry;
    }
  }
  // Rounding can spoil it only where the metric is so long that a step would be lost in rounding too.
  if (!pirp::factor(SerialTeam{}, woodbury_.view())) woodbury_ = {};
}

void LocalMetric::solve(std::span<double> vector) const {
  for (std::size_t k = 0; k < vector.size(); ++k)
    vector[k] *= woodbury_.size == roots_.size() ? freedom_[k] : 0;
  std::vector<double> along(woodbury_.size);
  for (int i = 0; i < woodbury_.size; ++i) along[i] = numerics::dot(roots_[i], vector);
  substitute(SerialTeam{}, Band{const_cast<double*>(woodbury_.data.data()), woodbury_.size, woodbury_.width},
             along.data());
  for (int i = 0; i < woodbury_.size; ++i) {
    for (std::size_t k = 0; k < vector.size(); ++k) vector[k] -= freedom_[k] * roots_[i][k] * along[i];
  }
}

void LocalMetric::hold_borders(std::span<const double> point, std::span<const double> gradient) {
  constexpr double kOnCut = 1e-9;
  constexpr int kMostRounds = 4;
  const Domain& domain = model_->domain;
  const auto hold_axes = [&](std::span<const double> direction) {
    bool changed = false;
    for (int k = 0; k < roots_.width; ++k) {
      const Axis& axis = domain.axes[k];
      const bool leaves =
          (point[k] <= axis.low && direction[k] < 0) || (point[k] >= axis.high && direction[k] > 0);
      if (leaves) changed |= std::exchange(freedom_[k], 0) > 0;
    }
    return changed;
  };
  for (int k = 0; k < roots_.width; ++k) freedom_[k] = is_smooth(*model_, k) ? 1 / damping_[k] : 0;
  roots_.values.resize(rank_ * roots_.width);
  std::vector<Point> normals;
  for (const PointFunction& cut : domain.cuts) {
    if (cut(point) < -kOnCut) continue;
    Point& normal = normals.emplace_back(numerics::scaled_gradient(domain, cut, to_point(point)));
    for (int k = 0; k < roots_.width; ++k)
      normal[k] = domain.axes[k].is_free() ? normal[k] / domain.axes[k].width() : 0;
  }
  // Along a cut, the gradient itself says nothing of which ends will bind.
  if (normals.empty()) hold_axes(gradient);
  factor();
  for (int round = 0; round < kMostRounds + std::ssize(normals); ++round) {
    Point step = to_point(gradient);
    solve(step);
    const auto crossed =
        std::ranges::find_if(normals, [&](const Point& normal) { return numerics::dot(normal, step) > 0; });
    if (crossed != normals.end()) {
      Point image = *crossed;
      solve(image);
      const double scale = 1 / std::sqrt(kLeak * numerics::dot(*crossed, image));
      for (double& entry : *crossed) entry *= scale;
      if (std::isfinite(scale)) roots_.push_back(*crossed);
      normals.erase(crossed);
    } else if (!hold_axes(step)) {
      return;
    }
    factor();
  }
}

Point LocalMetric::within_domain(std::span<const double> from, Point to) const {
  const Domain& domain = model_->domain;
  for (std::size_t k = 0; k < to.size(); ++k)
    to[k] = std::clamp(to[k], domain.axes[k].low, domain.axes[k].high);
  return domain.contains(to) || numerics::project(domain, to) ? to : to_point(from);
}

Point LocalMetric::advance(std::span<const double> from, std::span<const double> step) const {
  Point to = to_point(from), whole(from.size());
  for (std::size_t k = 0; k < to.size(); ++k) to[k] += step[k];
  to = within_domain(from, std::move(to));
  std::ranges::transform(to, from, whole.begin(), std::minus());
  if (const double taken = length(whole); !(taken <= kLongestStep)) {
    to = to_point(from);
    const double share = smaller(kLongestStep / length(step), kLongestStep / taken);
    for (std::size_t k = 0; share > 0 && k < to.size(); ++k) to[k] += share * step[k];
    to = within_domain(from, std::move(to));
  }
  std::ranges::transform(to, origin_, whole.begin(), std::minus());
  const double far = length(whole);
  if (far <= kFarthest) return to;
  for (std::size_t k = 0; k < to.size(); ++k)
    to[k] = is_smooth(*model_, static_cast<int>(k)) ? origin_[k] + whole[k] * kFarthest / far : to[k];
  return within_domain(from, std::move(to));
}

bool LocalMetric::is_far(std::span<const double> point) const {
  constexpr double kNearly = 0.99;
  Point whole(point.size());
  std::ranges::transform(point, origin_, whole.begin(), std::minus());
  return length(whole) > kNearly * kFarthest;
}

Point LocalMetric::random_neighbour(double distance, bool keeps_face, Random& random) {
  std::normal_distribution<> normal;
  Point step(origin_.size());
  roots_.values.resize(rank_ * roots_.width);
  for (int k = 0; k < roots_.width; ++k) {
    const Axis& axis = model_->domain.axes[k];
    const bool is_held = keeps_face && (origin_[k] == axis.low || origin_[k] == axis.high);
    freedom_[k] = axis.is_free() && !is_held ? 1 / damping_[k] : 0;
    step[k] = normal(random) * std::sqrt(damping_[k]);
  }
  for (Index i = 0; i < rank_; ++i) {
    const double along = normal(random);
    for (int k = 0; k < roots_.width; ++k) step[k] += along * roots_[i][k];
  }
  factor();
  solve(step);
  const double scale = distance / length(step);
  for (int k = 0; k < roots_.width; ++k) step[k] = origin_[k] + (std::isfinite(scale) ? scale * step[k] : 0);
  return within_domain(origin_, std::move(step));
}

}  // namespace pirp::search

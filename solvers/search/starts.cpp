#include "solvers/search/starts.hpp"

#include <algorithm>

#include "host/numerics/even_coordinates.hpp"
#include "host/numerics/geometry.hpp"
#include "host/numerics/pattern_search.hpp"
#include "host/numerics/sample_points.hpp"
#include "solvers/budgets.hpp"

namespace pirp::search {
namespace {

/// A range whose ends differ by more than this factor is also spread evenly in the logarithm.
constexpr double kSeveralDecades = 30;
/// Of other ranges, the distance from an end is spread over so many decades.
constexpr double kDecadesAtEnd = 8;

double uniform(Random& random) { return std::uniform_real_distribution<>()(random); }
Index below(Index count, Random& random) {
  return std::uniform_int_distribution<Index>(0, count - 1)(random);
}

double nearest_listed(const Axis& axis, double value) {
  if (axis.values.empty()) return std::clamp(value, axis.low, axis.high);
  const auto above = std::lower_bound(axis.values.begin(), axis.values.end() - 1, value);
  return above != axis.values.begin() && value - above[-1] < *above - value ? above[-1] : *above;
}

/// The ways to spread a share over an axis.
enum Spacing { kEven, kByFeatures, kNearEnds };

double value_at(const Axis& axis, double share, Spacing spacing) {
  if (share == 0 || share == 1) return share == 0 ? axis.low : axis.high;
  if (!axis.values.empty())
    return axis.values[static_cast<std::size_t>(share * static_cast<double>(axis.values.size()))];
  if (spacing == kEven) return std::lerp(axis.low, axis.high, share);
  if (spacing == kByFeatures && axis.edges.size() > 2) {
    const double place = share * static_cast<double>(axis.edges.size() - 1);
    const auto cell = static_cast<std::size_t>(place);
    return std::lerp(axis.edges[cell], axis.edges[cell + 1], place - static_cast<double>(cell));
  }
  if (axis.low > 0 && axis.high > kSeveralDecades * axis.low)
    return axis.low * std::pow(axis.high / axis.low, share);
  if (spacing == kByFeatures) return std::lerp(axis.low, axis.high, share);
  const double inset = axis.width() / 2 * std::pow(10, -kDecadesAtEnd * std::abs(2 * share - 1));
  return share < 0.5 ? axis.low + inset : axis.high - inset;
}

Spacing random_spacing(Random& random) {
  const double level = uniform(random);
  return level < 0.5 ? kEven : level < 0.93 ? kByFeatures : kNearEnds;
}

/// Each coordinate is at an end, or at one of a few shares, or else at a share of its own.
Point random_point(const Domain& domain, Random& random) {
  constexpr Index kMostShares = 3;
  const Index shared = below(kMostShares + 1, random);
  std::vector<double> shares{0, 1}, chances;
  for (Index k = 0; k < larger<Index>(shared, 1); ++k) shares.push_back(uniform(random));
  for (std::size_t k = 0; k < shares.size(); ++k) chances.push_back(std::gamma_distribution<>(0.7)(random));
  std::discrete_distribution<std::size_t> pick(chances.begin(), chances.end());
  const Spacing spacing = random_spacing(random);
  Point point;
  for (const Axis& axis : domain.axes) {
    const std::size_t chosen = pick(random);
    point.push_back(value_at(axis, shared == 0 && chosen > 1 ? uniform(random) : shares[chosen], spacing));
  }
  return point;
}

bool brought_inside(const Domain& domain, Point& point) {
  return domain.contains(point) || numerics::project(domain, point);
}

std::span<const double> cheapest_of(const Table& points, const PointFunction& cost) {
  Index best = 0;
  for (Index i = 1; i < points.size(); ++i) best = cost(points[i]) < cost(points[best]) ? i : best;
  return points[best];
}

Point local_minimum(const Domain& domain, const PointFunction& cost, std::span<const double> start,
                    double first_step = 0.5) {
  numerics::PatternSearch search{[&](Point point) -> numerics::PointValue {
    for (std::size_t k = 0; k < point.size(); ++k) point[k] = nearest_listed(domain.axes[k], point[k]);
    const double value = brought_inside(domain, point) ? -cost(point) : -kInfinity;
    return {std::move(point), value};
  }};
  for (const Axis& axis : domain.axes) search.units.push_back(axis.width());
  return search.maximize(search.evaluate(to_point(start)), first_step).point;
}

/// For a budget that may be the lowest cost: the least minimum from many starts, and then any that tie with
/// it.
std::vector<Point> all_minima(const Domain& domain, const PointConstraint& constraint, const Table& starts,
                              Point first) {
  constexpr Index kMostStarts = 32;
  // A longer step could leave the start's own hollow. Minima that are closer than the second are one.
  constexpr double kFirstStep = 0.01, kSamePlace = 1e-4;
  std::vector<Point> minima = {std::move(first)};
  double dearest = constraint.budget;
  for (Index i = 0; i < smaller(kMostStarts, starts.size()); ++i) {
    dearest = larger(dearest, constraint.cost(starts[i]));
    minima.push_back(local_minimum(domain, constraint.cost, starts[i], kFirstStep));
  }
  std::ranges::stable_sort(minima, {}, constraint.cost);
  std::vector<Point> kept = {minima[0]};
  if (excess_of(constraint.cost(kept[0]), constraint.budget) != 0) return kept;
  for (const Point& point : minima) {
    const auto is_same = [&](const Point& known) {
      return numerics::scaled_distance(domain, known, point) < kSamePlace;
    };
    if (std::ranges::any_of(kept, is_same)) continue;
    refuse_near_tie(constraint.name, constraint.cost(point), constraint.budget, dearest - constraint.budget);
    if (excess_of(constraint.cost(point), constraint.budget) == 0) kept.push_back(point);
  }
  return kept;
}

}  // namespace

Table fresh_starts(const Domain& domain, Index count, Random& random) {
  constexpr Index kTries = 4;
  Table points{static_cast<int>(domain.axes.size())};
  // A cut leaves the middle of the domain to few random points, or all of it to none.
  if (!domain.cuts.empty()) points = numerics::scattered_points(domain, 1 + count / 8);
  for (Index tries = 0; points.size() < count && tries < kTries * count; ++tries) {
    Point point = random_point(domain, random);
    if (brought_inside(domain, point)) points.push_back(point);
  }
  return points;
}

DiscreteMeasure spread_atoms(SampledModel& model, Random& random, const RunContext& context) {
  constexpr double kSpacing = 2, kAccuracy = 0.01;
  // More starts are taken for as long as over one in so many is kept.
  constexpr Index kFewStarts = 48, kMostStarts = 3072, kGrowth = 4, kLeastShareKept = 5;
  const std::vector<Axis>& axes = model.domain.axes;
  DiscreteMeasure atoms{{static_cast<int>(axes.size())}};
  for (Index count = kFewStarts; count <= kMostStarts; count *= kGrowth) {
    const Table starts = fresh_starts(model.domain, count, random);
    for (Index i = 0; i < starts.size(); ++i) {
      // Those on the most borders are kept first.
      double borders = 1;
      for (int k = 0; k < starts.width; ++k)
        borders += starts[i][k] == axes[k].low || starts[i][k] == axes[k].high ? 1 : 0;
      atoms.add(starts[i], borders);
    }
    merge_close(*model.simulators(atoms.points, kAccuracy, 0)[0], atoms, kSpacing, random(), context);
    if (kLeastShareKept * atoms.size() < count) break;
  }
  std::ranges::fill(atoms.weights, 1);
  return atoms;
}

bool is_possible(const Domain& domain, std::span<const double> point) {
  for (std::size_t k = 0; k < point.size(); ++k) {
    if (nearest_listed(domain.axes[k], point[k]) != point[k]) return false;
  }
  return domain.contains(point);
}

Point start_near(const Domain& domain, std::span<const double> atom, LocalMetric& metric, Random& random) {
  constexpr double kNearest = 0.7, kFarthest = 2.2;
  const double kind = uniform(random);
  const auto dimension = std::ssize(atom);
  if (kind < 0.6 && !domain.is_grid())
    return metric.random_neighbour(std::lerp(kNearest, kFarthest, uniform(random)), kind < 0.4, random);
  Point point = to_point(atom);
  do {
    const Index k = below(dimension, random), other = below(dimension, random);
    const Axis &axis = domain.axes[k], &other_axis = domain.axes[other];
    const double way = uniform(random),
                 step = (2 * uniform(random) - 1) * kFarthest * metric.unit(static_cast<int>(k));
    const double copied = other_axis.width() > 0 ? (atom[other] - other_axis.low) / other_axis.width() : 0;
    point[k] = way < 0.3   ? nearest_listed(axis, point[k] + step)
               : way < 0.6 ? nearest_listed(axis, std::lerp(axis.low, axis.high, copied))
                           : value_at(axis, way < 0.8 ? std::round(uniform(random)) : uniform(random),
                                      random_spacing(random));
  } while (uniform(random) < 0.3);
  return brought_inside(domain, point) ? point : to_point(atom);
}

Table cheapest_points(const Domain& domain, std::span<const PointConstraint> constraints,
                      const Table& starts) {
  Table found{starts.width}, ties{starts.width};
  for (const PointConstraint& constraint : constraints) {
    std::vector<Point> minima = {
        local_minimum(domain, constraint.cost, cheapest_of(starts, constraint.cost))};
    if (excess_of(constraint.cost(minima[0]), constraint.budget) >= 0) {
      minima = all_minima(domain, constraint, starts, minima[0]);
      for (const Point& tie : std::span(minima).subspan(1)) ties.push_back(tie);
    }
    found.push_back(minima[0]);
  }
  if (constraints.size() > 1) {
    const PointFunction worst_excess = [&](std::span<const double> point) {
      double worst = -kInfinity;
      for (const PointConstraint& constraint : constraints)
        worst = larger(worst, constraint.cost(point) - constraint.budget);
      return worst;
    };
    found.push_back(local_minimum(domain, worst_excess, cheapest_of(starts, worst_excess)));
  }
  std::ranges::copy(ties.values, std::back_inserter(found.values));
  return found;
}

}  // namespace pirp::search

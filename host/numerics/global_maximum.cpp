// Distances, steps and margins are in shares of each axis's width, in even coordinates.
#include "host/numerics/global_maximum.hpp"

#include <array>

#include "host/numerics/even_coordinates.hpp"
#include "host/numerics/geometry.hpp"
#include "host/numerics/pattern_search.hpp"
#include "host/numerics/qr.hpp"
#include "host/numerics/sample_points.hpp"
#include "host/numerics/vectors.hpp"

namespace pirp::numerics {
namespace {

/// Nearer a border than this, rounding may spoil a law. The grid, which has no need to go near, keeps more.
constexpr double kSearchMargin = 1e-6, kGridMargin = 1e-3;
/// Values this close are equal, since they come from quadrature. So are points: a peak stays within kTie of
/// its top over about the root of kTie.
constexpr double kTie = 1e-6, kSamePlace = 2e-3;
/// The numbers of searches from the grid's peaks, and from its ridges, which only sample a set of maxima.
constexpr std::size_t kMostPeaks = 16, kMostOnRidges = 300;
/// The set's dimension is measured at this many of its points, since one may be its end.
constexpr std::size_t kDimensionTrials = 3;
/// Points off the grid, lest a periodic function look constant on it.
constexpr int kPointsOffGrid = 3;

/// Pattern search that keeps kSearchMargin inside the domain, and finishes on its border.
class LocalSearch {
 public:
  LocalSearch(const Domain& domain, const ScalarField& function, const RunContext& context)
      : domain_(domain), function_(function) {
    search_.evaluate = [&domain, &function, &context](Point point) {
      context.throw_if_stopped();
      const double value = project_inside(domain, point, kSearchMargin) ? function(point) : NAN;
      return PointValue{std::move(point), std::isnan(value) ? -kInfinity : value};
    };
    for (const Axis& axis : domain.axes) search_.units.push_back(axis.is_free() ? axis.width() : 0);
  }

  [[nodiscard]] PointValue at(Point point) const { return search_.evaluate(std::move(point)); }

  [[nodiscard]] PointValue maximize(PointValue start, double step) const {
    return finish(search_.maximize(std::move(start), step));
  }

  /// In how many directions one can leave a maximum, and be led to another as high.
  [[nodiscard]] int level_directions(const Point& top, double value) const {
    constexpr double kStep = 0.02;  // Well beyond kSamePlace, and short enough for a curve to be straight.
    constexpr double kFarthest = 10 * kStep;  // A maximum beyond this is a separate one.
    constexpr double kNewDirection = 0.3;     // The share of a move that must lie outside those before.
    const std::vector<int> axes = domain_.free_axes();
    Table moves{static_cast<int>(axes.size())};
    for (const int k : axes) {
      for (const double step : {kStep, -kStep}) {
        const PointValue other = maximize(search_.step_from(top, k, step), kStep / 8);
        if (other.value < value - kTie || scaled_distance(domain_, other.point, top) > kFarthest) continue;
        if (!are_joined(top, other.point)) continue;
        for (const int j : axes) moves.values.push_back((other.point[j] - top[j]) / search_.units[j]);
      }
    }
    std::vector<double> floors = norms(moves);
    for (double& floor : floors) floor = kNewDirection * std::max(floor, kStep);
    return numerical_rank(moves, floors);
  }

 private:
  /// Between two maxima on a ridge lies another. From between separate ones that tie, a search goes to
  /// either.
  [[nodiscard]] bool are_joined(const Point& a, const Point& b) const {
    const double distance = scaled_distance(domain_, a, b);
    if (distance < kSamePlace) return true;
    const Point found = maximize(at(interpolate(a, b, 0.5)), distance / 16).point;
    return std::min(scaled_distance(domain_, found, a), scaled_distance(domain_, found, b)) > distance / 8;
  }

  /// Unlike a smooth peak or a jump, a pole goes on falling away at every scale.
  [[nodiscard]] bool is_pole_along(const Point& point, int axis) const {
    constexpr double kFall = 0.1;  // Over two decades: a logarithmic pole of order 0.02.
    return std::ranges::any_of(std::array{-1, 1}, [&](double side) {
      const auto away = [&](double step) { return search_.step_from(point, axis, side * step).value; };
      const double near = away(1e-9), middle = away(1e-7), far = away(1e-5);
      return near - middle > kFall && middle - far > kFall && far > -kInfinity;
    });
  }

  /// Moves a maximum from the margin onto the border, and gives a pole its infinite value.
  [[nodiscard]] PointValue finish(PointValue found) const {
    Point snapped = found.point;
    for (const int k : domain_.free_axes()) {
      const Axis& axis = domain_.axes[k];
      const double end = snapped[k] - axis.low < axis.high - snapped[k] ? axis.low : axis.high;
      if (std::abs(snapped[k] - end) < 1.5 * kSearchMargin * axis.width()) {
        snapped[k] = end;
      } else if (is_pole_along(found.point, k)) {
        found.value = kInfinity;
      }
    }
    if (snapped == found.point || !domain_.contains(snapped)) return found;
    return {snapped, std::fmax(found.value, value_or_boundary_limit(domain_, function_, snapped))};
  }

  const Domain& domain_;
  const ScalarField& function_;
  PatternSearch search_;
};

/// Where local searches start.
struct Starts {
  std::vector<PointValue> peaks;   ///< The best that are no lower than their neighbours along every axis.
  std::vector<PointValue> ridges;  ///< Those that are so along some axis, and the other peaks.
};

Starts starts_on(const SearchGrid& grid, const std::vector<double>& values, int dimension,
                 const PointValue& best_off_grid) {
  Starts starts{{best_off_grid}};
  for (Index i = 0; i < std::ssize(values); ++i) {
    if (values[i] == -kInfinity) continue;
    const auto tops = std::ranges::count_if(grid.neighbours(i), [&](const auto& beside) {
      return values[i] >= std::max(values[beside.first], values[beside.second]);
    });
    if (tops > 0) (tops == dimension ? starts.peaks : starts.ridges).push_back({grid.points[i], values[i]});
  }
  std::ranges::stable_sort(starts.peaks, std::greater(), &PointValue::value);
  for (; starts.peaks.size() > kMostPeaks; starts.peaks.pop_back())
    starts.ridges.push_back(starts.peaks.back());
  return starts;
}

/// The highest of some local maxima, with all that tie.
GlobalMaximum highest_of(std::vector<PointValue> maxima, const LocalSearch& search, const Domain& domain) {
  std::ranges::stable_sort(maxima, std::greater(), &PointValue::value);
  GlobalMaximum best{maxima[0].value};
  for (const PointValue& found : maxima) {
    const auto is_same = [&](const Point& known) {
      return scaled_distance(domain, known, found.point) < kSamePlace;
    };
    if (found.value >= best.value - kTie && std::ranges::none_of(best.points, is_same))
      best.points.push_back(found.point);
  }
  for (std::size_t i = 0; i < std::min(best.points.size(), kDimensionTrials); ++i)
    best.dimension = std::max(best.dimension, search.level_directions(best.points[i], best.value));
  std::ranges::sort(best.points);
  return best;
}

GlobalMaximum best_from(Starts starts, const LocalSearch& search, double step, const Domain& domain) {
  for (PointValue& peak : starts.peaks) peak = search.maximize(peak, step);
  GlobalMaximum best = highest_of(starts.peaks, search, domain);
  if (best.dimension == 0) return best;
  for (std::size_t i = 0; i < starts.ridges.size(); i += 1 + starts.ridges.size() / kMostOnRidges)
    starts.peaks.push_back(search.maximize(starts.ridges[i], step));
  return highest_of(std::move(starts.peaks), search, domain);
}

GlobalMaximum search_evenly(const Domain& domain, const ScalarField& function, Index grid_size,
                            const RunContext& context) {
  const LocalSearch search(domain, function, context);
  const SearchGrid grid(domain, grid_size, kGridMargin);
  std::vector<double> values;
  for (const Point& point : grid.points)
    values.push_back(point.empty() ? -kInfinity : search.at(point).value);
  std::vector<PointValue> off_grid;
  for (const Point& point : generic_points(domain, kPointsOffGrid)) off_grid.push_back(search.at(point));

  const int dimension = static_cast<int>(domain.free_axes().size());
  const double level = off_grid[0].value;
  const auto is_level = [&](double value) { return value == -kInfinity || std::abs(value - level) <= kTie; };
  if (std::ranges::all_of(values, is_level) && std::ranges::all_of(off_grid, is_level, &PointValue::value))
    return {level, {}, dimension};

  // A quarter of a cell keeps each search on its own peak.
  Index finest = 1;
  for (int k = 0; k < grid.numbering.axes(); ++k) finest = std::max(finest, grid.numbering.count(k));
  const double step = 0.25 / static_cast<double>(finest);
  const PointValue best_off_grid = std::ranges::max(off_grid, {}, &PointValue::value);
  return best_from(starts_on(grid, values, dimension, best_off_grid), search, step, domain);
}

}  // namespace

GlobalMaximum global_maximum(const Domain& domain, const ScalarField& function, Index grid_size,
                             const RunContext& context) {
  const EvenDomain even(domain);
  const ScalarField at_even = [&](const Point& point) { return function(even.to_given(point)); };
  GlobalMaximum best = search_evenly(even.domain(), at_even, grid_size, context);
  for (Point& point : best.points) point = even.to_given(point);
  return best;
}

}  // namespace pirp::numerics

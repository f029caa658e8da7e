#include "host/numerics/spline_fit.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "host/numerics/even_coordinates.hpp"
#include "host/numerics/partition.hpp"
#include "host/numerics/polytope.hpp"
#include "host/numerics/product_grid.hpp"
#include "pirp/error.hpp"

namespace pirp::numerics {
namespace {

using Knots = std::vector<std::vector<double>>;  // Logits, for each axis.

/// In the log density: the error that refinement aims at, and the most that an export may have.
constexpr double kWantedError = 1e-5, kLargestError = 0.05;
/// The table is written into source code, which a sampler must compile.
constexpr std::size_t kMostParameters = 4;
constexpr Index kMostValues = 20'000, kMostKnots = 4000;
constexpr int kMostHalvings = 40;
/// A round halves only intervals with at least this share of the largest error, to spend the knots there.
constexpr double kShareOfLargestError = 1.0 / 50;
/// In several dimensions knots are scarce, so an interval with less mass than this gets them later, in
/// proportion, down to the second share.
constexpr double kLightInterval = 1e-3, kLeastUrgency = 1e-2;
/// An interval is tested at these shares. An error that is odd about the middle would pass there.
constexpr double kTestShares[] = {0.21, 0.5, 0.79};

/// The knots reach this much further, in the logit, than the model's own scale at a border: to 1e-7 of it. In
/// a corner of a cut domain the distances to the borders multiply, and must stay well above rounding, so
/// there the axes share the second figure.
constexpr double kReach = 16, kReachInCorner = 22;
/// Nearer to an end than this share of its size, a distance has too few digits.
constexpr double kLeastClearance = 1e-10;
/// Beyond the knots the density is a power of the distance. A slope this close to a multiple of 1/12 is that
/// one, and the rest is the last trace of the bulk, which must not be continued.
constexpr double kPowerSteps = 12, kSamePower = 1e-4;
/// The first knots, as shares of the reach. They are uneven, lest a symmetric density look straight.
constexpr double kFirstKnots[] = {-1.0, -0.85, -0.5, -0.25, -0.11, 0.013, 0.12, 0.25, 0.5, 0.85, 1.0};
/// Knots that nearly coincide would take their slope from rounding.
constexpr double kLeastGap = 1e-9;
/// Beyond the logit of any double.
constexpr double kFarLogit = 1000;

/// The spline of spline.stan and pymc_prior.py, at the share t between the middle two of four knots. It is
/// Hermite's cubic, with each slope from the parabola through three knots.
double spline_at(const std::array<double, 4>& z, const std::array<double, 4>& y, double t) {
  const double a = z[1] - z[0], h = z[2] - z[1], b = z[3] - z[2], within = (y[2] - y[1]) / h;
  const double left = a > 0 ? (h * (y[1] - y[0]) / a + a * within) / (a + h) : within;
  const double right = b > 0 ? (b * within + h * (y[3] - y[2]) / b) / (h + b) : within;
  return std::lerp(y[1], y[2], t) + h * t * (1 - t) * ((left - within) * (1 - t) - (right - within) * t);
}

std::vector<double> uneven_knots(double reach) {
  std::vector<double> knots;
  for (const double share : kFirstKnots) knots.push_back(share * reach);
  return knots;
}

/// For an axis with fixed ends: they go through each of its cells, and on towards the ends.
std::vector<double> first_knots(const Axis& axis) {
  const auto logit = [&](double x) { return std::log((x - axis.low) / (axis.high - x)); };
  std::vector<double> knots = uneven_knots(kReach);
  for (std::size_t i = 1; has_features(axis) && i + 1 < axis.edges.size(); ++i) {
    if (!is_break(axis.edges[i - 1], axis.edges[i], axis)) knots.push_back(logit(axis.edges[i]));
  }
  for (const auto& [end, side] : {std::pair{axis.low, -1}, std::pair{axis.high, 1}}) {
    const double scale = std::min(axis.smooth_length(end), end == 0 ? kInfinity : std::abs(end));
    const double clearance = std::max(scale * std::exp(-kReach), kLeastClearance * std::abs(end));
    const double reach = std::max(1.0, std::log(axis.width() / clearance));
    std::erase_if(knots, [&, side = side](double z) { return !(side * z < reach - 1); });
    knots.insert(knots.end(), {side * (reach - 0.5), side * reach});
  }
  std::ranges::sort(knots);
  knots.erase(std::unique(knots.begin(), knots.end(), [](double a, double b) { return b - a < kLeastGap; }),
              knots.end());
  return knots;
}

ProductGrid grid_of(const Knots& knots) {
  std::vector<Index> counts(knots.size());
  std::ranges::transform(knots, counts.begin(), [](const auto& axis) { return std::ssize(axis); });
  return ProductGrid(counts);
}

/// The point of `to` with the same positions as this point of `from`, but `position` along the axis.
Index matching_point(const ProductGrid& from, Index point, const ProductGrid& to, int axis, Index position) {
  Index found = 0;
  for (int d = 0; d < to.axes(); ++d)
    found += to.stride(d) * (d == axis ? position : from.position(point, d));
  return found;
}

class SplineFit {
 public:
  SplineFit(std::vector<SplineTable::Axis> axes, const DensityAt& density, Knots knots)
      : axes_(std::move(axes)), density_(density), knots_(std::move(knots)) {}

  SplineTable run(const RunContext& context) {
    std::vector<Midpoint> midpoints = test_midpoints();
    for (int round = 1; round < kMostHalvings && add_knots(midpoints); ++round) {
      context.throw_if_stopped();
      midpoints = test_midpoints();
    }
    const double error = std::ranges::max(midpoints, {}, &Midpoint::error).error;
    if (!(midpoints[0].urgency <= kLargestError))
      throw InputError("the density is too rough for a smooth table");

    std::vector<double> values = tabulate(knots_).log_densities;
    for (int d = 0; d < std::ssize(axes_); ++d) {
      values = add_outer_knots(values, d);
      axes_[d].knots = knots_[d];
    }
    return {axes_, values, error};
  }

 private:
  struct Tabulation {
    std::vector<double> log_densities;
    std::vector<double> log_masses;  ///< The same, for the density of the logits.
  };

  /// The middle of an interval between knots, with the largest error within it and over the other axes'
  /// knots.
  struct Midpoint {
    double urgency, error;
    int axis;
    double logit;
  };

  /// The parameters at a point of a grid of logits, and the log of their Jacobian.
  [[nodiscard]] std::pair<Point, double> place(const Knots& logits, const ProductGrid& grid, Index i) const {
    Point point;
    double log_jacobian = 0;
    for (int d = 0; d < grid.axes(); ++d) {
      double low = -kInfinity, high = kInfinity;
      for (const auto& line : axes_[d].lower) low = std::max(low, value_of(line, point));
      for (const auto& line : axes_[d].upper) high = std::min(high, value_of(line, point));
      const double logit = logits[d][grid.position(i, d)], share = 1 / (1 + std::exp(std::abs(logit)));
      // From the nearer end, so that the distance to it keeps its digits.
      const double depth = (high - low) * share;
      point.push_back(logit < 0 ? low + depth : high - depth);
      log_jacobian += std::log(depth * (1 - share));
    }
    return {point, log_jacobian};
  }

  Tabulation tabulate(const Knots& logits) {
    const ProductGrid grid = grid_of(logits);
    std::vector<std::pair<Point, double>> placed;
    Table unknown{grid.axes()};
    for (Index i = 0; i < grid.size(); ++i) {
      const Point& point = placed.emplace_back(place(logits, grid, i)).first;
      if (!known_.contains(point)) unknown.push_back(point);
    }
    if (unknown.size() > 0) learn(unknown);
    Tabulation found;
    for (const auto& [point, log_jacobian] : placed) {
      found.log_densities.push_back(known_.at(point));
      found.log_masses.push_back(log_jacobian + found.log_densities.back());
    }
    return found;
  }

  void learn(const Table& points) {
    const std::vector<double> densities = density_(points);
    for (Index i = 0; i < points.size(); ++i) {
      if (!(densities.at(i) > 0 && std::isfinite(densities[i])))
        throw InputError("the density is zero or infinite inside the domain, so its logarithm is not smooth");
      known_[to_point(points[i])] = std::log(densities[i]);
    }
  }

  /// `values` are the log densities at the knots.
  std::vector<Midpoint> test_midpoints_along(int axis, const std::vector<double>& values) {
    const std::vector<double>& z = knots_[axis];
    Knots between = knots_;
    between[axis].clear();
    std::vector<Midpoint> midpoints;
    for (std::size_t i = 0; i + 1 < z.size(); ++i) {
      for (const double share : kTestShares) between[axis].push_back(std::lerp(z[i], z[i + 1], share));
      midpoints.push_back({0, 0, axis, std::lerp(z[i], z[i + 1], 0.5)});
    }
    const Tabulation truth = tabulate(between);
    const ProductGrid knot_grid = grid_of(knots_), test_grid = grid_of(between);
    for (Index point = 0; point < test_grid.size(); ++point) {
      const auto [interval, test] = std::div(test_grid.position(point, axis), std::ssize(kTestShares));
      const Index line = matching_point(test_grid, point, knot_grid, axis, 0);
      std::array<double, 4> near{}, heights{};
      for (Index k = 0; k < 4; ++k) {
        const Index knot = std::clamp<Index>(interval + k - 1, 0, std::ssize(z) - 1);
        near[k] = z[knot];
        heights[k] = values[line + knot * knot_grid.stride(axis)];
      }
      const double mass = (near[2] - near[1]) * std::exp(truth.log_masses[point]);
      const double miss = std::abs(spline_at(near, heights, kTestShares[test]) - truth.log_densities[point]);
      const double weight = knots_.size() == 1 ? 1 : std::clamp(mass / kLightInterval, kLeastUrgency, 1.0);
      Midpoint& midpoint = midpoints[interval];
      midpoint.urgency = std::max(midpoint.urgency, weight * miss);
      midpoint.error = std::max(midpoint.error, miss);
    }
    return midpoints;
  }

  /// The worst come first.
  std::vector<Midpoint> test_midpoints() {
    const std::vector<double> values = tabulate(knots_).log_densities;
    std::vector<Midpoint> all;
    for (int axis = 0; axis < std::ssize(knots_); ++axis)
      std::ranges::copy(test_midpoints_along(axis, values), std::back_inserter(all));
    std::ranges::sort(all, std::greater(),
                      [](const Midpoint& m) { return std::tuple(m.urgency, m.axis, m.logit); });
    return all;
  }

  /// Makes knots of the worst midpoints, while there is room. False if none is needed, or none fits.
  bool add_knots(const std::vector<Midpoint>& midpoints) {
    const double least_error = std::max(kWantedError, kShareOfLargestError * midpoints[0].urgency);
    bool added = false;
    for (const auto& [urgency, error, axis, logit] : midpoints) {
      std::vector<double>& z = knots_[axis];
      const Index count = std::ssize(z), values = grid_of(knots_).size() / count * (count + 1);
      if (urgency < least_error || values > kMostValues || count >= kMostKnots) break;
      const auto above = std::ranges::upper_bound(z, logit);
      if (above == z.end() || *above - logit < kLeastGap) continue;
      z.insert(above, logit);
      added = true;
    }
    return added;
  }

  /// Continues the table in straight lines, at each end of one axis: to a near knot, which sets the slope,
  /// and to two far ones.
  std::vector<double> add_outer_knots(const std::vector<double>& values, int axis) {
    const ProductGrid inner = grid_of(knots_);
    const std::vector<double> z = knots_[axis];
    std::vector<double>& longer = knots_[axis];
    longer.insert(longer.begin(), {-2 * kFarLogit, -kFarLogit, z.front() - 1});
    longer.insert(longer.end(), {z.back() + 1, kFarLogit, 2 * kFarLogit});

    const ProductGrid outer = grid_of(knots_);
    std::vector<double> extended(outer.size());
    for (Index point = 0; point < outer.size(); ++point) {
      const Index knot = outer.position(point, axis),
                  nearest = std::clamp<Index>(knot - 3, 0, std::ssize(z) - 1);
      const Index i = std::min(nearest, std::ssize(z) - 2),
                  from = matching_point(outer, point, inner, axis, i);
      const double slope = (values[from + inner.stride(axis)] - values[from]) / (z[i + 1] - z[i]);
      const double power = std::round(kPowerSteps * slope) / kPowerSteps;
      extended[point] = values[from + (nearest - i) * inner.stride(axis)] +
                        (std::abs(slope - power) < kSamePower ? power : slope) * (longer[knot] - z[nearest]);
    }
    return extended;
  }

  std::vector<SplineTable::Axis> axes_;
  const DensityAt& density_;
  Knots knots_;
  std::map<Point, double> known_;  ///< Log densities.
};

}  // namespace

void refuse_wide_spline(std::size_t parameters) {
  if (parameters > kMostParameters) throw InputError("a table of the density takes at most four parameters");
}

SplineTable fit_spline(const std::vector<std::string>& names, const Domain& domain, const DensityAt& density,
                       const RunContext& context) {
  refuse_wide_spline(names.size());
  std::vector<SplineTable::Axis> axes = nested_bounds(domain);
  for (std::size_t d = 0; d < names.size(); ++d) axes[d].name = names[d];
  Knots knots;
  for (const Axis& axis : domain.axes) {
    knots.push_back(domain.cuts.empty() ? first_knots(axis)
                                        : uneven_knots(kReachInCorner / static_cast<double>(names.size())));
  }
  if (grid_of(knots).size() > kMostValues)
    throw InputError("the density has more features than a table can hold");
  return SplineFit(std::move(axes), density, std::move(knots)).run(context);
}

}  // namespace pirp::numerics

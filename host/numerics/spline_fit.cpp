#include "host/numerics/spline_fit.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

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
constexpr Index kMostValues = 20'000, kMostKnots = 1500;
constexpr int kMostHalvings = 14;
/// A round halves only intervals with at least this share of the largest error, to spend the knots there.
constexpr double kShareOfLargestError = 1.0 / 50;
/// The error of an interval with less mass than this counts for less, in proportion.
constexpr double kLightInterval = 1e-3;

/// The knots reach logits of this size, 1e-7 from a border. In a corner of a cut domain the distances to the
/// borders multiply, and must stay well above rounding, so there the axes share the second figure.
constexpr double kReach = 16, kReachInCorner = 22;
/// The first knots, as shares of the reach. They are uneven, lest a symmetric density look straight.
constexpr double kFirstKnots[] = {-1.0, -0.85, -0.5, -0.25, -0.11, 0.013, 0.12, 0.25, 0.5, 0.85, 1.0};
/// Beyond the logit of any double.
constexpr double kFarLogit = 1000;

/// The spline of spline.stan and pymc_prior.py, halfway between the middle two of four knots. It is Hermite's
/// cubic, with each slope from the parabola through three knots.
double spline_midway(const std::array<double, 4>& z, const std::array<double, 4>& y) {
  const double a = z[1] - z[0], h = z[2] - z[1], b = z[3] - z[2], within = (y[2] - y[1]) / h;
  const double left = a > 0 ? (h * (y[1] - y[0]) / a + a * within) / (a + h) : within;
  const double right = b > 0 ? (b * within + h * (y[3] - y[2]) / b) / (h + b) : within;
  return (y[1] + y[2]) / 2 + h * (left - right) / 8;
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
  SplineFit(std::vector<SplineTable::Axis> axes, const DensityAt& density, double reach)
      : axes_(std::move(axes)), density_(density), knots_(axes_.size()) {
    for (std::vector<double>& knots : knots_) {
      for (const double share : kFirstKnots) knots.push_back(share * reach);
    }
  }

  SplineTable run(const RunContext& context) {
    std::vector<Midpoint> midpoints = test_midpoints();
    for (int round = 1; round < kMostHalvings && add_knots(midpoints); ++round) {
      context.throw_if_stopped();
      midpoints = test_midpoints();
    }
    const double error = midpoints[0].error;
    if (!(error <= kLargestError)) throw InputError("the density is too rough for a smooth table");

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

  /// The middle of an interval between knots, with the largest error over the other axes' knots.
  struct Midpoint {
    double error;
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
      const double share = 1 / (1 + std::exp(-logits[d][grid.position(i, d)]));
      point.push_back(std::lerp(low, high, share));
      log_jacobian += std::log((high - low) * share * (1 - share));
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
      between[axis].push_back((z[i] + z[i + 1]) / 2);
      midpoints.push_back({0, axis, between[axis].back()});
    }
    const Tabulation truth = tabulate(between);
    const ProductGrid knot_grid = grid_of(knots_), test_grid = grid_of(between);
    for (Index point = 0; point < test_grid.size(); ++point) {
      const Index interval = test_grid.position(point, axis);
      const Index line = matching_point(test_grid, point, knot_grid, axis, 0);
      std::array<double, 4> near{}, heights{};
      for (Index k = 0; k < 4; ++k) {
        const Index knot = std::clamp<Index>(interval + k - 1, 0, std::ssize(z) - 1);
        near[k] = z[knot];
        heights[k] = values[line + knot * knot_grid.stride(axis)];
      }
      const double mass = (near[2] - near[1]) * std::exp(truth.log_masses[point]);
      const double miss = std::abs(spline_midway(near, heights) - truth.log_densities[point]);
      double& error = midpoints[interval].error;
      error = std::max(error, std::min(1.0, mass / kLightInterval) * miss);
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
                      [](const Midpoint& m) { return std::tuple(m.error, m.axis, m.logit); });
    return all;
  }

  /// Makes knots of the worst midpoints, while there is room. False if none is needed, or none fits.
  bool add_knots(const std::vector<Midpoint>& midpoints) {
    const double least_error = std::max(kWantedError, kShareOfLargestError * midpoints[0].error);
    bool added = false;
    for (const auto& [error, axis, logit] : midpoints) {
      std::vector<double>& z = knots_[axis];
      const Index count = std::ssize(z), values = grid_of(knots_).size() / count * (count + 1);
      if (error < least_error || values > kMostValues || count >= kMostKnots) break;
      z.insert(std::ranges::upper_bound(z, logit), logit);
      added = true;
    }
    return added;
  }

  /// Continues the table in straight lines, to two far knots at each end of one axis.
  std::vector<double> add_outer_knots(const std::vector<double>& values, int axis) {
    const ProductGrid inner = grid_of(knots_);
    const std::vector<double> z = knots_[axis];
    std::vector<double>& longer = knots_[axis];
    longer.insert(longer.begin(), {-2 * kFarLogit, -kFarLogit});
    longer.insert(longer.end(), {kFarLogit, 2 * kFarLogit});

    const ProductGrid outer = grid_of(knots_);
    std::vector<double> extended(outer.size());
    for (Index point = 0; point < outer.size(); ++point) {
      const Index knot = outer.position(point, axis), i = std::clamp<Index>(knot - 2, 0, std::ssize(z) - 2);
      const Index from = matching_point(outer, point, inner, axis, i);
      const double share = (longer[knot] - z[i]) / (z[i + 1] - z[i]);
      extended[point] = std::lerp(values[from], values[from + inner.stride(axis)], share);
    }
    return extended;
  }

  std::vector<SplineTable::Axis> axes_;
  const DensityAt& density_;
  Knots knots_;
  std::map<Point, double> known_;  ///< Log densities.
};

}  // namespace

SplineTable fit_spline(const std::vector<std::string>& names, const Domain& domain, const DensityAt& density,
                       const RunContext& context) {
  if (names.size() > kMostParameters)
    throw InputError("a table of the density takes at most four parameters");
  std::vector<SplineTable::Axis> axes = nested_bounds(domain);
  for (std::size_t d = 0; d < names.size(); ++d) axes[d].name = names[d];
  const double reach = domain.cuts.empty() ? kReach : kReachInCorner / static_cast<double>(names.size());
  return SplineFit(std::move(axes), density, reach).run(context);
}

}  // namespace pirp::numerics

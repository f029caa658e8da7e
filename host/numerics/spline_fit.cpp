#include "host/numerics/spline_fit.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>

#include "pirp/error.hpp"

namespace pirp {
namespace {

using Line = SplineTable::Line;
using Knots = std::vector<std::vector<double>>;

constexpr size_t kMostParameters = 4;
constexpr double kWantedError = 1e-5, kLargestError = 0.05;
constexpr Index kMostValues = 20'000, kMostKnots = 1500;
constexpr int kMostRounds = 14;
constexpr double kFar = 1000;  // Beyond the logit of any double.

double value_of(const Line& line, std::span<const double> point) {
  return std::inner_product(line.begin() + 1, line.end(), point.begin(), line[0]);
}

/// The cut as a linear function, which the domain keeps at or below 0.
Line as_line(const PointFunction& cut, const Domain& domain) {
  const auto point_at = [&](const auto& share_of) {
    std::vector<double> point;
    for (const Axis& axis : domain.axes)
      point.push_back(std::lerp(axis.low, axis.high, share_of(point.size())));
    return point;
  };
  const auto corner = point_at([](size_t) { return 0.0; });
  Line line{cut(corner)};
  for (size_t d = 0; d < corner.size(); ++d) {
    const auto along = point_at([&](size_t k) { return k == d ? 1.0 : 0.0; });
    line.push_back((cut(along) - cut(corner)) / (along[d] - corner[d]));
    line[0] -= line.back() * corner[d];
  }
  for (int probe = 1; probe <= 64; ++probe) {
    const auto point = point_at([&](size_t d) { return std::fmod(probe * std::sqrt(2.0 + 5 * d), 1); });
    if (!(std::abs(cut(point) - value_of(line, point)) < 1e-9)) {
      throw InputError("`where` gives the domain a curved edge, and a sampler's density needs straight ones");
    }
  }
  return line;
}

/// Fourier-Motzkin elimination, from the last parameter to the first.
void find_ends(const Domain& domain, std::vector<SplineTable::Axis>& axes) {
  std::vector<Line> cuts;
  for (const auto& cut : domain.cuts) cuts.push_back(as_line(cut, domain));
  for (size_t d = axes.size(); d-- > 0;) {
    auto &lower = axes[d].lower, &upper = axes[d].upper;
    lower = {{domain.axes[d].low}}, upper = {{domain.axes[d].high}};
    for (Line& cut : std::exchange(cuts, {})) {
      cut.resize(d + 2);
      const double slope = cut.back();
      cut.pop_back();
      if (std::abs(slope) * (domain.axes[d].high - domain.axes[d].low) < 1e-12) {
        cuts.push_back(cut);
      } else {
        for (double& term : cut) term = 0 - term / slope;
        (slope > 0 ? upper : lower).push_back(cut);
      }
    }
    for (auto* lines : {&lower, &upper}) {
      std::ranges::sort(*lines);
      lines->erase(std::unique(lines->begin(), lines->end()), lines->end());
    }
    for (const Line& low : lower) {
      for (Line high : upper) {
        high.resize(d + 1);
        for (size_t k = 0; k <= d; ++k) high[k] = (k < low.size() ? low[k] : 0) - high[k];
        cuts.push_back(high);
      }
    }
  }
}

/// The spline of spline.stan and pymc_prior.py, halfway between the middle two of four knots.
double spline_midway(const std::array<double, 4>& z, const std::array<double, 4>& y) {
  const double a = z[1] - z[0], h = z[2] - z[1], b = z[3] - z[2], within = (y[2] - y[1]) / h;
  const double left = a > 0 ? (h * (y[1] - y[0]) / a + a * within) / (a + h) : within;
  const double right = b > 0 ? (b * within + h * (y[3] - y[2]) / b) / (h + b) : within;
  return (y[1] + y[2]) / 2 + h * (left - right) / 8;
}

Index product_of_sizes(const Knots& knots, size_t from = 0) {
  Index product = 1;
  for (size_t d = from; d < knots.size(); ++d) product *= std::ssize(knots[d]);
  return product;
}

class Tabulator {
 public:
  Tabulator(std::vector<SplineTable::Axis> axes, const DensityAt& density, double reach)
      : axes_(std::move(axes)), density_(density) {
    std::vector<double> start;
    for (const double share : {-1.0, -0.85, -0.5, -0.25, -0.11, 0.013, 0.12, 0.25, 0.5, 0.85, 1.0})
      start.push_back(share * reach);
    knots_.assign(axes_.size(), start);
  }

  SplineTable run() {
    double error = refine();
    for (int round = 1; round < kMostRounds && !wanted_.empty(); ++round) {
      for (const auto& [axis, knot] : wanted_)
        knots_[axis].insert(std::ranges::upper_bound(knots_[axis], knot), knot);
      error = refine();
    }
    if (!(error <= kLargestError)) throw InputError("the density is too rough for a smooth table");
    auto values = on_grid(knots_);
    for (size_t d = 0; d < axes_.size(); ++d) values = extended(values, d), axes_[d].knots = knots_[d];
    return {axes_, values, error};
  }

 private:
  /// The log density on a product of logits, and the logarithm of how much mass a unit there holds.
  std::vector<double> on_grid(const Knots& grid, std::vector<double>* log_masses = nullptr) {
    std::vector<std::vector<double>> points;
    std::vector<double> log_slopes;
    Coordinates unknown;
    for (const auto& axis : axes_) unknown.emplace_back(axis.name, std::vector<double>());
    for (Index cell = 0, cells = product_of_sizes(grid); cell < cells; ++cell) {
      auto& point = points.emplace_back();
      double& log_slope = log_slopes.emplace_back();
      for (size_t d = 0; d < axes_.size(); ++d) {
        double low = -kInfinity, high = kInfinity;
        for (const Line& line : axes_[d].lower) low = std::max(low, value_of(line, point));
        for (const Line& line : axes_[d].upper) high = std::min(high, value_of(line, point));
        const double z = grid[d][cell / product_of_sizes(grid, d + 1) % grid[d].size()],
                     share = 1 / (1 + std::exp(-z));
        point.push_back(std::lerp(low, high, share));
        log_slope += std::log((high - low) * share * (1 - share));
      }
      for (size_t d = 0; d < axes_.size() && !known_.contains(point); ++d)
        unknown[d].second.push_back(point[d]);
    }
    learn(unknown);
    std::vector<double> values;
    for (size_t k = 0; k < points.size(); ++k) log_slopes[k] += values.emplace_back(known_.at(points[k]));
    if (log_masses != nullptr) *log_masses = log_slopes;
    return values;
  }

  void learn(const Coordinates& at) {
    const auto densities = at[0].second.empty() ? std::vector<double>() : density_(at);
    for (size_t k = 0; k < at[0].second.size(); ++k) {
      if (!(densities.at(k) > 0 && std::isfinite(densities[k]))) {
        throw InputError("the density is zero or infinite inside the domain, so its logarithm is not smooth");
      }
      std::vector<double> point;
      for (const auto& axis : at) point.push_back(axis.second[k]);
      known_[point] = std::log(densities[k]);
    }
  }

  /// Returns the largest error, and picks the intervals to halve. Where there is almost no mass, errors count
  /// less.
  double refine() {
    const auto values = on_grid(knots_);
    std::vector<std::tuple<double, size_t, double>> errors;
    for (size_t d = 0; d < knots_.size(); ++d) {
      const auto& z = knots_[d];
      const Index count = std::ssize(z), stride = product_of_sizes(knots_, d + 1);
      Knots between = knots_;
      between[d].pop_back();
      for (Index i = 0; i + 1 < count; ++i) between[d][i] = (z[i] + z[i + 1]) / 2;
      std::vector<double> log_masses, worst(count - 1);
      const auto truth = on_grid(between, &log_masses);
      for (Index cell = 0; cell < std::ssize(truth); ++cell) {
        const Index i = cell / stride % (count - 1),
                    base = cell / stride / (count - 1) * count * stride + cell % stride;
        std::array<double, 4> near{}, heights{};
        for (Index k = 0; k < 4; ++k) {
          const Index knot = std::clamp<Index>(i + k - 1, 0, count - 1);
          near[k] = z[knot], heights[k] = values[base + knot * stride];
        }
        const double weight = std::min(1.0, 1e3 * (near[2] - near[1]) * std::exp(log_masses[cell]));
        worst[i] = std::max(worst[i], weight * std::abs(spline_midway(near, heights) - truth[cell]));
      }
      for (Index i = 0; i + 1 < count; ++i) errors.emplace_back(worst[i], d, between[d][i]);
    }
    std::ranges::sort(errors, std::greater());
    const double largest = std::get<0>(errors[0]);
    wanted_.clear();
    Knots planned = knots_;
    for (const auto& [error, axis, knot] : errors) {
      planned[axis].push_back(knot);
      const bool room = product_of_sizes(planned) <= kMostValues && std::ssize(planned[axis]) <= kMostKnots;
      if (!room || error < std::max(kWantedError, largest / 50)) break;
      wanted_.emplace_back(axis, knot);
    }
    return largest;
  }

  /// Adds the outer knots to one axis.
  std::vector<double> extended(const std::vector<double>& values, size_t axis) {
    auto& z = knots_[axis];
    const Index count = std::ssize(z), stride = product_of_sizes(knots_, axis + 1);
    std::vector<double> longer = {-2 * kFar, -kFar}, result;
    longer.insert(longer.end(), z.begin(), z.end());
    longer.insert(longer.end(), {kFar, 2 * kFar});
    for (Index base = 0; base < std::ssize(values); base += count * stride) {
      for (Index k = 0; k < count + 4; ++k) {
        const Index i = std::clamp<Index>(k - 2, 0, count - 2);
        for (Index at = base + i * stride; at < base + (i + 1) * stride; ++at) {
          result.push_back(
              std::lerp(values[at], values[at + stride], (longer[k] - z[i]) / (z[i + 1] - z[i])));
        }
      }
    }
    z = longer;
    return result;
  }

  std::vector<SplineTable::Axis> axes_;
  const DensityAt& density_;
  Knots knots_;
  std::vector<std::pair<size_t, double>> wanted_;
  std::map<std::vector<double>, double> known_;
};

}  // namespace

SplineTable fit_spline(const std::vector<std::string>& names, const Domain& domain,
                       const DensityAt& density) {
  if (names.size() > kMostParameters)
    throw InputError("a table of the density takes at most four parameters");
  std::vector<SplineTable::Axis> axes(names.size());
  for (size_t d = 0; d < names.size(); ++d) axes[d].name = names[d];
  find_ends(domain, axes);
  // In a corner of a cut domain the distances to the ends multiply, and must stay well above rounding.
  const double reach = domain.cuts.empty() ? 16 : 22.0 / names.size();
  return Tabulator(std::move(axes), density, reach).run();
}

}  // namespace pirp

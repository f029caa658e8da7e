#include "solvers/continuum/stencils.hpp"

#include <algorithm>

namespace pirp::continuum {
namespace {

/// The scale of a site that has none yet.
constexpr double kFirstScale = 0.1;
/// One measurement changes a scale by at most this factor, since rows that are nearly equal or nearly
/// disjoint say little. So a few attempts reach any scale.
constexpr double kMostRescaling = 1e3;
/// A stencil serves if its size is within this factor of the right one.
constexpr double kSizeTolerance = 4;
/// Near another border a stencil is quartered until it fits, at most this often.
constexpr int kMostQuarterings = 12;

double square(double x) { return x * x; }

Point shifted(Point point, const Point& direction, double length) {
  for (std::size_t j = 0; j < point.size(); ++j) point[j] += length * direction[j];
  return point;
}

/// The longest unit along a direction. A faint feature may be far less than a standard error high, and a
/// stencil that spanned it would not see its top.
double longest_unit(const Domain& domain, const Point& at, const Point& direction) {
  constexpr double kCellsInUnit = 2;
  double longest = 1;
  for (std::size_t j = 0; j < at.size(); ++j) {
    if (direction[j] == 0) continue;
    longest = smaller(longest, kCellsInUnit * domain.axes[j].smooth_length(at[j]) / std::abs(direction[j]));
  }
  return longest;
}

/// Stops a move at the first break on its way.
Point short_of_breaks(const Domain& domain, const Point& from, Point to) {
  for (std::size_t j = 0; j < to.size(); ++j) {
    if (domain.axes[j].breaks.empty()) continue;
    const auto [low, high] = domain.axes[j].smooth_stretch(from[j]);
    to[j] = std::clamp(to[j], low, high);
  }
  return to;
}

}  // namespace

Stencils::Stencils(const Space& space, std::span<Site> sites, int attempts) : space_(space) {
  for (int attempt = 0; attempt < attempts; ++attempt) {
    charts_.clear();
    points = {space.dimensions()};
    for (Site& site : sites) lay_out(site);
    rows.reset();
    rows = space.family(points);
    rescale(sites);
    if (std::ranges::none_of(charts_, &Chart::is_far_off)) break;
  }
}

void Stencils::lay_out(Site& site) {
  Chart chart{site.at, face_of(space_.domain, site.at), {}, {}, {}, points.size(), site.spacing};
  const double h = site.spacing;
  const auto stays_on_face = [&](const Point& planned) {
    Point point = short_of_breaks(space_.domain, site.at, planned);
    return project(space_.domain, point, chart.face) && face_of(space_.domain, point) == chart.face;
  };
  const std::vector<Point> directions = tangents(space_.domain, site.at, chart.face);
  site.scales.resize(directions.size(), site.scales.empty() ? kFirstScale : site.scales[0]);
  for (std::size_t a = 0; a < directions.size(); ++a) {
    // Twice the spacing must fit, so that the stencil's diagonal points do too.
    chart.longest.push_back(longest_unit(space_.domain, site.at, directions[a]));
    site.scales[a] = smaller(site.scales[a], chart.longest[a]);
    double length = site.scales[a] * site.zoom;
    for (int tries = 0; tries < kMostQuarterings; ++tries, length /= 4) {
      if (stays_on_face(shifted(site.at, directions[a], 2 * h * length)) &&
          stays_on_face(shifted(site.at, directions[a], -2 * h * length))) {
        break;
      }
    }
    chart.units.push_back(shifted(Point(site.at.size()), directions[a], length));
    chart.lengths.push_back(length);
  }
  const std::size_t angles = directions.size() * (directions.size() - 1) / 2;
  if (site.cosines.size() != angles) site.cosines.assign(angles, 0);
  chart.cosines = site.cosines;
  charts_.push_back(std::move(chart));

  points.push_back(site.at);
  const auto add_pair = [&](std::size_t a, std::size_t b) {
    std::vector<double> step(directions.size());
    for (double sign : {1, -1}) {
      step[a] = step[b] = sign * h;
      points.push_back(moved(charts_.size() - 1, step));
    }
  };
  for (std::size_t a = 0; a < directions.size(); ++a) add_pair(a, a);
  for (std::size_t a = 0; a < directions.size(); ++a) {
    for (std::size_t b = 0; b < a; ++b) add_pair(a, b);
  }
}

/// Each pair of opposite rows gives the length of a direction. A zoomed stencil is too small to be measured.
void Stencils::rescale(std::span<Site> sites) {
  const auto directions = [&](std::size_t i) {
    return sites[i].zoom == 1 ? freedom(i) * (freedom(i) + 1) / 2 : 0;
  };
  std::vector<std::pair<Index, Index>> pairs;
  for (std::size_t i = 0; i < sites.size(); ++i) {
    for (int k = 0; k < directions(i); ++k) pairs.emplace_back(centre(i) + 1 + 2 * k, centre(i) + 2 + 2 * k);
  }
  if (pairs.empty()) return;
  const std::vector<double> affinities = rows->affinities(pairs);
  auto affinity = affinities.begin();
  for (std::size_t i = 0; i < sites.size(); ++i) {
    std::vector<double> lengths(directions(i));
    for (double& length : lengths)
      length =
          std::clamp(standard_errors(*affinity++) / (2 * spacing(i)), 1 / kMostRescaling, kMostRescaling);
    if (!lengths.empty()) rescale(sites[i], charts_[i], lengths);
  }
}

void Stencils::rescale(Site& site, Chart& chart, std::span<const double> lengths) {
  const int n = static_cast<int>(chart.units.size());
  for (int a = 0; a < n; ++a) {
    const double used = chart.lengths[a], longest = chart.longest[a];
    const double scale = std::clamp(used / lengths[a], Site::kSmallestScale * longest, longest);
    chart.is_far_off = chart.is_far_off || scale < used / kSizeTolerance ||
                       (scale > kSizeTolerance * used && used == site.scales[a]);
    site.scales[a] = scale;
  }
  for (int a = 0, k = 0; a < n; ++a) {
    for (int b = 0; b < a; ++b, ++k) {
      // The law of cosines.
      const double product = (square(lengths[n + k]) - square(lengths[a]) - square(lengths[b])) / 2;
      site.cosines[k] = product / (lengths[a] * lengths[b]);
    }
  }
  shrink_cosines(n, site.cosines);
  chart.cosines = site.cosines;
}

Point Stencils::moved(std::size_t site, std::span<const double> step) const {
  const Chart& chart = charts_[site];
  Point point = chart.origin;
  for (std::size_t a = 0; a < step.size(); ++a) point = shifted(std::move(point), chart.units[a], step[a]);
  point = short_of_breaks(space_.domain, chart.origin, std::move(point));
  return project(space_.domain, point, chart.face) ? point : chart.origin;
}

Quadratic Stencils::fit(std::size_t site, std::span<const double> values) const {
  const int n = freedom(site);
  const double h = spacing(site);
  const double* next = &values[centre(site)];
  Quadratic found{*next++};
  if (n == 0) return found;
  const auto second_difference = [&] {
    const double ahead = *next++ - found.value, behind = *next++ - found.value;
    found.spread = std::max({found.spread, std::abs(ahead), std::abs(behind)});
    return (ahead + behind) / (h * h);
  };
  Table hessian = zeros(n, n);
  for (int a = 0; a < n; ++a) {
    found.gradient.push_back((next[0] - next[1]) / (2 * h));
    hessian[a][a] = second_difference();
  }
  for (int a = 0; a < n; ++a) {
    for (int b = 0; b < a; ++b)
      hessian[a][b] = hessian[b][a] = (second_difference() - hessian[a][a] - hessian[b][b]) / 2;
  }

  add_newton_step(std::move(hessian), charts_[site].cosines, found);
  return found;
}

}  // namespace pirp::continuum

#include "host/numerics/sample_points.hpp"

#include <algorithm>
#include <array>
#include <random>

#include "host/numerics/even_coordinates.hpp"
#include "host/numerics/geometry.hpp"
#include "host/numerics/not_computable.hpp"
#include "host/numerics/partition.hpp"
#include "host/numerics/vectors.hpp"

namespace pirp::numerics {
namespace {

/// Generic points keep the widest margin that the domain has room for, from the first down to the second.
constexpr double kWidestMargin = 0.02, kNarrowestMargin = 1e-6;
/// After this many draws for each point, the domain is thin, and as many again are projected into it.
constexpr int kRejectionDraws = 10;
/// A cell's middle that is within this of a cut lies on it, but for rounding.
constexpr double kOnCut = 1e-9;
/// Each point of a search grid may cost an integral.
constexpr double kLargestSearchGrid = 100'000;

/// It uses only the generator's own output, which is the same in every standard library.
Point random_point(const Domain& domain, std::mt19937& random) {
  Point point;
  for (const Axis& axis : domain.axes) {
    point.push_back(axis.values.empty() ? axis.low + axis.width() * std::ldexp(random(), -32)
                                        : axis.values[random() % axis.values.size()]);
  }
  return point;
}

/// Enough for some to fall on the steep part of any one feature.
constexpr int kProbesInFeatures = 16;

/// A logarithm of a slope has a peak on each side of every zero, so a cell can hold two. In several
/// dimensions the points multiply, and fewer have to do.
constexpr int kInCellOfLine = 8, kInCellOfBox = 2;

/// `count` even steps, and `in_cell` points in each cell between the edges.
std::vector<double> search_places(const Axis& axis, Index count, int in_cell, double margin) {
  if (!axis.is_free()) return axis.values.empty() ? Point{axis.low} : axis.values;
  std::vector<double> places(count);
  for (Index i = 0; i < count; ++i) {
    const double share =
        std::clamp(static_cast<double>(i) / static_cast<double>(count - 1), margin, 1 - margin);
    places[i] = std::lerp(axis.low, axis.high, share);
  }
  const double step = axis.width() / static_cast<double>(count - 1);
  for (std::size_t i = 1; has_features(axis) && i < axis.edges.size(); ++i) {
    const double from = axis.edges[i - 1], to = axis.edges[i];
    if (to - from > in_cell * step || is_break(from, to, axis)) continue;
    for (int k = 0; k < in_cell; ++k) places.push_back(std::lerp(from, to, (k + 0.5) / in_cell));
  }
  std::ranges::sort(places);
  return places;
}

}  // namespace

void add_probes_in_features(const Domain& domain, std::vector<Point>& points) {
  if (std::ranges::none_of(domain.axes, has_features)) return;
  const EvenDomain even(domain);
  for (const Point& point : generic_points(even.domain(), kProbesInFeatures))
    points.push_back(even.to_given(point));
}

void add_central_probes(const Domain& domain, std::vector<Point>& points) {
  constexpr double kShares[] = {1e-2, 1e-4, 1e-7};
  const Point generic = generic_points(domain, 1)[0];
  Point middle, nearest;
  for (const Axis& axis : domain.axes) {
    middle.push_back(std::midpoint(axis.low, axis.high));
    nearest.push_back(std::clamp(0.0, axis.low, axis.high));
  }
  for (const Point* target : {&middle, &nearest}) {
    for (const double share : kShares) {
      Point point = interpolate(*target, generic, share);
      if (domain.contains(point) && (target == &middle || nearest != middle))
        points.push_back(std::move(point));
    }
  }
}

Table scattered_points(const Domain& domain, Index count) {
  // In many dimensions a cut leaves next to none of the box, so each draw is pulled towards a place that such
  // cuts tend to keep: the low corner, the high one, the middle, or a rising or falling line of shares.
  constexpr int kPulls = 5, kMostHalvings = 24;
  const Index dimension = std::ssize(domain.axes);
  std::mt19937 random(1);
  Table points{static_cast<int>(dimension)};
  Point point(dimension);
  for (Index draw = 0; points.size() < count && draw < kPulls * (count + 1); ++draw) {
    const Point far = random_point(domain, random);
    for (int halving = 0; halving <= kMostHalvings; ++halving) {
      const double pull = draw < 2 || halving == kMostHalvings ? 1 : 1 - std::ldexp(1, -halving);
      for (Index k = 0; k < dimension; ++k) {
        const Axis& axis = domain.axes[k];
        const double rising = (static_cast<double>(k) + 0.5) / static_cast<double>(dimension);
        const double share = std::array<double, kPulls>{0, 1, 0.5, rising, 1 - rising}[draw % kPulls];
        point[k] = std::lerp(far[k], std::lerp(axis.low, axis.high, share), pull);
        if (!axis.values.empty())
          point[k] = *std::ranges::lower_bound(axis.values, std::min(point[k], axis.high));
      }
      if (!domain.contains(point)) continue;
      points.push_back(point);
      break;
    }
  }
  return points;
}

std::vector<Point> generic_points(const Domain& domain, int count) {
  std::mt19937 random(1);
  std::vector<Point> points;
  for (double margin = kWidestMargin; points.empty() && margin > kNarrowestMargin; margin /= 10) {
    for (int draw = 0; std::ssize(points) < count && draw < 2 * kRejectionDraws * count; ++draw) {
      Point point = random_point(domain, random);
      const bool accepted = domain.contains(point) || draw >= kRejectionDraws * count;
      if (accepted && project_inside(domain, point, margin)) points.push_back(point);
    }
  }
  if (points.empty()) throw NotComputable("`where` leaves a domain with no volume");
  return points;
}

Table cell_centres(Domain domain, int count) {
  for (Axis& axis : domain.axes) {
    axis.values.resize(count);
    for (int i = 0; i < count; ++i) axis.values[i] = std::lerp(axis.low, axis.high, (i + 0.5) / count);
  }
  for (PointFunction& cut : domain.cuts)
    cut = [cut](std::span<const double> point) { return cut(point) + kOnCut; };
  return domain.grid_points();
}

SearchGrid::SearchGrid(const Domain& domain, Index budget, double margin) {
  const double per_axis = std::pow(budget, 1.0 / std::max<Index>(std::ssize(domain.free_axes()), 1));
  const int in_cell = domain.free_axes().size() == 1 ? kInCellOfLine : kInCellOfBox;
  std::vector<std::vector<double>> places;
  std::vector<Index> counts;
  for (const Axis& axis : domain.axes) {
    counts.push_back(std::ssize(places.emplace_back(
        search_places(axis, std::max<Index>(2, std::lround(per_axis)), in_cell, margin))));
  }
  if (ProductGrid::size_of(counts) > kLargestSearchGrid)
    throw NotComputable("the parameters are too many to search");
  numbering = ProductGrid(counts, ProductGrid::Order::kFirstAxisFastest);

  for (Index i = 0; i < numbering.size(); ++i) {
    Point planned;
    for (int k = 0; k < numbering.axes(); ++k) planned.push_back(places[k][numbering.position(i, k)]);
    // A point within a cell of the domain stands for its border.
    Point& point = points.emplace_back(planned);
    if (domain.cuts.empty()) continue;
    if (!project_inside(domain, point, margin) || scaled_distance(domain, planned, point) > 1 / per_axis)
      point.clear();
  }
}

std::vector<std::pair<Index, Index>> SearchGrid::neighbours(Index i) const {
  std::vector<std::pair<Index, Index>> all;
  for (int k = 0; k < numbering.axes(); ++k) {
    const auto beside = [&](Index steps) {
      const Index j = numbering.neighbour(i, k, steps).value_or(i);
      return points[j].empty() ? i : j;
    };
    if (numbering.count(k) > 1) all.emplace_back(beside(-1), beside(1));
  }
  return all;
}

}  // namespace pirp::numerics

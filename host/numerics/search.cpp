#include "host/numerics/search.hpp"

#include <algorithm>
#include <random>

#include "host/numerics/square_roots.hpp"

namespace pirp::limits {
namespace {

/// Nearer an edge than this, rounding may spoil a law.
constexpr double kMargin = 1e-6;
/// Heights this close are equal, and so are points.
constexpr double kTie = 1e-6, kSamePlace = 2e-3;

/// Moves a point to at least `margin` inside. False if that fails.
bool pull_inside(const Domain& domain, Point& point, double margin) {
  const std::vector<int> axes = free_axes(domain);
  const auto clamped = [&](int k, double value) {
    const Axis& axis = domain.axes[k];
    return std::clamp(value, axis.low + margin * width(axis), axis.high - margin * width(axis));
  };
  for (int round = 0; round < 30; ++round) {
    for (const int k : axes) point[k] = clamped(k, point[k]);
    const auto cut = std::ranges::find_if(
        domain.cuts, [&](const PointFunction& cut) { return cut(point) > Domain::kCutSlack - margin; });
    if (cut == domain.cuts.end()) return true;
    const double excess = (*cut)(point);
    std::vector<double> slopes(point.size());
    for (const int k : axes) {
      Point beside = point;
      beside[k] += 1e-7 * width(domain.axes[k]);
      const double slope = ((*cut)(beside)-excess) / 1e-7;
      if (clamped(k, point[k] - slope * width(domain.axes[k])) != point[k]) slopes[k] = slope;
    }
    const double step = (excess + 1.001 * margin) / dot(slopes, slopes);
    if (!std::isfinite(step)) return false;
    for (const int k : axes) point[k] -= step * slopes[k] * width(domain.axes[k]);
  }
  return false;
}

Point between(const Point& from, const Point& to, double share) {
  Point point = from;
  for (std::size_t k = 0; k < point.size(); ++k) point[k] += share * (to[k] - from[k]);
  return point;
}

double gap(const std::vector<double>& a, const std::vector<double>& b) {
  double squares = 0;
  for (std::size_t k = 0; k < a.size(); ++k) squares += (a[k] - b[k]) * (a[k] - b[k]);
  return std::sqrt(squares);
}

struct Peak {
  Point point;
  double height;
};

/// Hooke and Jeeves's pattern search, which needs no slope and so finds the top of a pole too.
class Climber {
 public:
  Climber(const Domain& domain, const Height& height)
      : domain_(domain), height_(height), axes_(free_axes(domain)) {}

  [[nodiscard]] Peak at(Point point) const {
    const double value = pull_inside(domain_, point, kMargin) ? height_(point) : NAN;
    return {std::move(point), std::isnan(value) ? -kInfinity : value};
  }
  [[nodiscard]] Peak moved(Point point, int axis, double step) const {
    point[axis] += step * width(domain_.axes[axis]);
    return at(std::move(point));
  }

  [[nodiscard]] Peak climb(Peak best, double step) const {
    for (int round = 0; step > 1e-10 && round < 400 && best.height < kInfinity; ++round) {
      Peak next = explore(best, step);
      if (!rises(best, next)) step /= 4;
      for (int leap = 0; leap < 100 && rises(best, next); ++leap) {
        Point ahead = between(best.point, next.point, 2);
        best = std::exchange(next, explore(at(std::move(ahead)), step));
      }
    }
    return settle(std::move(best));
  }

 private:
  static bool rises(const Peak& from, const Peak& to) { return to.height > from.height + 1e-14; }

  [[nodiscard]] Peak explore(Peak best, double step) const {
    for (const int k : axes_) {
      for (const double signed_step : {step, -step}) {
        Peak trial = moved(best.point, k, signed_step);
        if (!rises(best, trial)) continue;
        best = std::move(trial);
        break;
      }
    }
    return best;
  }

  /// Moves a peak from the margin onto the edge, and tells a pole from a summit.
  [[nodiscard]] Peak settle(Peak peak) const {
    Point snapped = peak.point;
    double height = peak.height;
    for (const int k : axes_) {
      const Axis& axis = domain_.axes[k];
      const double end = snapped[k] - axis.low < axis.high - snapped[k] ? axis.low : axis.high;
      if (std::abs(snapped[k] - end) < 1.5 * kMargin * width(axis)) {
        snapped[k] = end;
        continue;
      }
      // Unlike a summit or a jump, a pole goes on falling at every scale.
      for (const double side : {-1, 1}) {
        const auto away = [&](double step) { return moved(peak.point, k, side * step).height; };
        const double near = away(1e-9), middle = away(1e-7), far = away(1e-5);
        if (near - middle > 0.1 && middle - far > 0.1 && far > -kInfinity) height = kInfinity;
      }
    }
    if (snapped != peak.point && domain_.contains(snapped)) {
      height = std::fmax(height, edge_value(domain_, height_, snapped));
      peak.point = std::move(snapped);
    }
    return {std::move(peak.point), height};
  }

  const Domain& domain_;
  const Height& height_;
  std::vector<int> axes_;
};

bool ties(const Peak& peak, const Summit& summit) { return peak.height >= summit.height - kTie; }

/// In how many directions one can leave a peak and climb to another as high.
int level_directions(const Domain& domain, const Climber& climber, const Point& top, const Summit& summit) {
  constexpr double kStep = 0.02;
  const std::vector<int> axes = free_axes(domain);
  Table moves{static_cast<int>(axes.size())};
  for (const int k : axes) {
    for (const double step : {kStep, -kStep}) {
      const Peak other = climber.climb(climber.moved(top, k, step), kStep / 8);
      if (!ties(other, summit) || distance(domain, other.point, top) > 10 * kStep) continue;
      for (const int j : axes) moves.values.push_back((other.point[j] - top[j]) / width(domain.axes[j]));
    }
  }
  std::vector<double> floors = lengths(moves);
  for (double& floor : floors) floor = std::max(0.3 * floor, 0.3 * kStep);
  const Table parts = orthogonalize(moves, moves.size(), floors);
  int found = 0;
  for (Index i = 0; i < moves.size(); ++i) found += parts[i][i] > 0 ? 1 : 0;
  return found;
}

}  // namespace

double distance(const Domain& domain, std::span<const double> a, std::span<const double> b) {
  double squares = 0;
  for (std::size_t k = 0; k < a.size(); ++k) {
    if (width(domain.axes[k]) > 0) squares += std::pow((a[k] - b[k]) / width(domain.axes[k]), 2);
  }
  return std::sqrt(squares);
}

bool covers(const Domain& domain, std::span<const double> point) {
  for (std::size_t k = 0; k < point.size(); ++k) {
    if (point[k] < domain.axes[k].low || point[k] > domain.axes[k].high) return false;
  }
  return domain.contains(point);
}

std::vector<Point> scattered(const Domain& domain, int count) {
  std::mt19937 random(1);
  std::vector<Point> points;
  for (double margin = 0.02; points.empty() && margin > kMargin; margin /= 10) {
    for (int attempt = 0; std::ssize(points) < count && attempt < 20 * count; ++attempt) {
      Point point;
      for (const Axis& axis : domain.axes) {
        point.push_back(axis.values.empty() ? axis.low + width(axis) * std::ldexp(random(), -32)
                                            : axis.values[random() % axis.values.size()]);
      }
      const bool lucky = domain.contains(point) || attempt >= 10 * count;
      if (lucky && pull_inside(domain, point, margin)) points.push_back(point);
    }
  }
  if (points.empty()) throw NoAnswer("`where` leaves a domain with no volume");
  return points;
}

double edge_value(const Domain& domain, const Height& height, const Point& point) {
  const double direct = height(point);
  Point inner = point;
  if (!std::isnan(direct) && pull_inside(domain, inner, 1e-13) && inner == point) return direct;
  for (const int k : free_axes(domain)) inner[k] += 1e-3 * width(domain.axes[k]) / std::sqrt(k + 2);
  if (!pull_inside(domain, inner, 1e-3)) return direct;
  if (std::abs(direct - height(between(point, inner, 1e-9))) < 1e-2) return direct;
  const double near = height(between(point, inner, 1e-3)), rise = near - height(between(point, inner, 1e-2));
  if (std::isinf(near)) return near;
  return std::abs(rise) > 0.05 ? rise * kInfinity : near + rise / 9;
}

Lattice::Lattice(const Domain& domain, Index budget, double margin) {
  const auto root = std::pow(budget, 1.0 / std::max<Index>(std::ssize(free_axes(domain)), 1));
  Index size = 1;
  for (const Axis& axis : domain.axes) {
    const Index even = width(axis) > 0 ? std::max<Index>(2, std::lround(root)) : 1;
    size *= counts.emplace_back(axis.values.empty() ? even : std::ssize(axis.values));
    if (size > 100'000) throw NoAnswer("the parameters are too many to search");
  }
  for (Index i = 0; i < size; ++i) {
    Point& point = points.emplace_back();
    Index rest = i;
    for (std::size_t k = 0; k < counts.size(); rest /= counts[k++]) {
      const Axis& axis = domain.axes[k];
      const double share = static_cast<double>(rest % counts[k]) / std::max<Index>(counts[k] - 1, 1);
      point.push_back(axis.values.empty() ? std::lerp(axis.low, axis.high, share)
                                          : axis.values[rest % counts[k]]);
    }
    const Point planned = point;
    if (!pull_inside(domain, point, margin) || distance(domain, planned, point) > 1 / root) point.clear();
  }
}

std::vector<std::pair<Index, Index>> Lattice::neighbours(Index i) const {
  std::vector<std::pair<Index, Index>> all;
  Index stride = 1;
  for (const Index count : counts) {
    const Index place = i / stride % count;
    const auto either = [&](bool within, Index j) { return within && !points[j].empty() ? j : i; };
    if (count > 1) all.emplace_back(either(place > 0, i - stride), either(place + 1 < count, i + stride));
    stride *= count;
  }
  return all;
}

Summit highest(const Domain& domain, const Height& height, Index budget) {
  constexpr std::size_t kMostPeaks = 16, kMostOnRidges = 300;
  const Climber climber(domain, height);
  const Lattice lattice(domain, budget, 1e-3);
  std::vector<Peak> samples;
  std::vector<double> heights;
  for (const Point& point : lattice.points) {
    heights.push_back(point.empty() ? -kInfinity : climber.at(point).height);
  }
  for (const Point& point : scattered(domain, 3)) samples.push_back(climber.at(point));
  const auto is_level = [&](double other) {
    return other == -kInfinity || std::abs(other - samples[0].height) <= kTie;
  };
  const int dimension = static_cast<int>(free_axes(domain).size());
  if (std::ranges::all_of(heights, is_level) && std::ranges::all_of(samples, is_level, &Peak::height)) {
    return {samples[0].height, {}, dimension};
  }

  std::vector<Peak> peaks = {std::ranges::max(samples, {}, &Peak::height)}, ridges;
  for (Index i = 0; i < std::ssize(heights); ++i) {
    if (heights[i] == -kInfinity) continue;
    const auto tops = std::ranges::count_if(lattice.neighbours(i), [&](const auto& beside) {
      return heights[i] >= std::max(heights[beside.first], heights[beside.second]);
    });
    if (tops > 0) (tops == dimension ? peaks : ridges).push_back({lattice.points[i], heights[i]});
  }
  std::ranges::stable_sort(peaks, std::greater(), &Peak::height);
  for (; peaks.size() > kMostPeaks; peaks.pop_back()) ridges.push_back(peaks.back());

  Summit summit;
  const double step = 0.25 / static_cast<double>(std::ranges::max(lattice.counts));
  const auto admit = [&](const Peak& peak) {
    const auto is_known = [&](const Point& other) {
      return distance(domain, other, peak.point) < kSamePlace;
    };
    if (ties(peak, summit) && std::ranges::none_of(summit.points, is_known))
      summit.points.push_back(peak.point);
  };
  for (Peak& peak : peaks) peak = climber.climb(peak, step);
  std::ranges::stable_sort(peaks, std::greater(), &Peak::height);
  summit.height = peaks[0].height;
  std::ranges::for_each(peaks, admit);
  for (std::size_t i = 0; i < summit.points.size() && i < 3; ++i) {
    summit.dimension =
        std::max(summit.dimension, level_directions(domain, climber, summit.points[i], summit));
  }
  for (std::size_t i = 0; summit.dimension > 0 && i < ridges.size(); i += 1 + ridges.size() / kMostOnRidges) {
    admit(climber.climb(ridges[i], step));
  }
  std::ranges::sort(summit.points);
  return summit;
}

PreimageSearch::PreimageSearch(Domain domain, Map map)
    : domain_(std::move(domain)),
      map_(std::move(map)),
      lattice_(domain_, 48 * std::ssize(free_axes(domain_)) * std::ssize(free_axes(domain_)), 1e-3) {
  std::vector<double> lows, highs;
  for (const Point& point : lattice_.points) {
    const auto& image = images_.emplace_back(point.empty() ? Point() : map_(point));
    if (lows.empty()) lows = highs = image;
    for (std::size_t k = 0; k < image.size(); ++k) {
      lows[k] = std::fmin(lows[k], image[k]);
      highs[k] = std::fmax(highs[k], image[k]);
    }
  }
  for (std::size_t k = 0; k < lows.size(); ++k) {
    const bool varies = highs[k] - lows[k] > 1e-9 * std::max(std::abs(highs[k]), 1e-3 * std::abs(lows[k]));
    scales_.push_back(varies ? 1 / (highs[k] - lows[k]) : 0);
  }
  for (auto& image : images_) {
    for (std::size_t k = 0; k < image.size(); ++k) image[k] *= scales_[k];
  }
  for (Index i = 0; i < std::ssize(images_); ++i) {
    double& reach = reaches_.emplace_back();
    for (const auto& [before, after] : lattice_.neighbours(i)) {
      reach += std::max(gap(images_[i], images_[before]), gap(images_[i], images_[after]));
    }
  }
}

std::vector<double> PreimageSearch::scaled(const Point& point) const {
  std::vector<double> image = map_(point);
  for (std::size_t k = 0; k < image.size(); ++k) image[k] *= scales_[k];
  return image;
}

/// Gauss and Newton's method.
std::optional<Point> PreimageSearch::descend(Point point, const std::vector<double>& target) const {
  const std::vector<int> axes = free_axes(domain_);
  const Index count = std::ssize(axes);
  double least = kInfinity;
  for (int setbacks = 0; setbacks < 3;) {
    const std::vector<double> image = scaled(point);
    const double miss = gap(image, target);
    if (miss < 1e-11) return point;
    setbacks += miss < 0.7 * least ? 0 : 1;
    least = std::fmin(least, miss);
    Table vectors{static_cast<int>(image.size())};
    for (const int k : axes) {
      const Axis& axis = domain_.axes[k];
      Point beside = point;
      const double step = point[k] - axis.low < axis.high - point[k] ? 1e-7 : -1e-7;
      beside[k] += step * width(axis);
      const std::vector<double> other = scaled(beside);
      for (std::size_t j = 0; j < image.size(); ++j) vectors.values.push_back((other[j] - image[j]) / step);
    }
    for (std::size_t j = 0; j < image.size(); ++j) vectors.values.push_back(target[j] - image[j]);
    std::vector<double> floors = lengths(vectors), steps(count);
    for (double& floor : floors) floor *= 1e-5;
    const Table parts = orthogonalize(vectors, count, floors);
    for (Index i = count - 1; i >= 0; --i) {
      if (parts[i][i] > 0) steps[i] = (parts[i][count] - dot(parts[i].first(count), steps)) / parts[i][i];
      point[axes[i]] += steps[i] * width(domain_.axes[axes[i]]);
    }
    if (!std::isfinite(dot(steps, steps)) || !pull_inside(domain_, point, 0)) return {};
  }
  return gap(scaled(point), target) < 1e-8 ? std::optional(point) : std::nullopt;
}

std::vector<Point> PreimageSearch::of(const Point& point) const {
  const std::vector<double> target = scaled(point);
  std::vector<double> misses;
  for (const auto& image : images_) misses.push_back(image.empty() ? kInfinity : gap(image, target));
  std::vector<Point> found = {point};
  for (Index i = 0, tried = 0; i < std::ssize(misses) && tried < 32; ++i) {
    if (!(misses[i] <= reaches_[i])) continue;
    const auto is_lowest = [&](const auto& beside) {
      return misses[i] <= std::min(misses[beside.first], misses[beside.second]);
    };
    const bool has_lists = std::ranges::any_of(domain_.axes, [](auto& axis) { return !axis.values.empty(); });
    if (!has_lists && !std::ranges::all_of(lattice_.neighbours(i), is_lowest)) continue;
    ++tried;
    const std::optional<Point> twin = descend(lattice_.points[i], target);
    // Where the map merely levels off, it has the same value in between too.
    const auto is_apart = [&](const Point& other) {
      for (std::size_t k = 0; k < other.size(); ++k) {
        if (!domain_.axes[k].values.empty() && other[k] != (*twin)[k]) return true;
      }
      return distance(domain_, other, *twin) > 1e-5 &&
             !(gap(scaled(between(other, *twin, 0.43)), target) < 1e-7);
    };
    if (twin && std::ranges::all_of(found, is_apart)) found.push_back(*twin);
  }
  found.erase(found.begin());
  return found;
}

std::optional<std::pair<Point, Point>> PreimageSearch::example(int axes) const {
  // The smaller side of a fold reaches the edge of the domain, so points near the edges are among these.
  std::vector<Point> probes = scattered(domain_, 5);
  std::ranges::copy(Lattice(domain_, 8 * std::ssize(free_axes(domain_)), 3e-3).points,
                    std::back_inserter(probes));
  for (std::size_t i = 0; i < probes.size(); i += 1 + probes.size() / 64) {
    for (const Point& twin : probes[i].empty() ? std::vector<Point>() : of(probes[i])) {
      if (distance(domain_, std::span(twin).first(axes), probes[i]) > 1e-4) return std::pair(probes[i], twin);
    }
  }
  return {};
}

}  // namespace pirp::limits

// Distances and margins are in shares of each axis's width, and residuals in shares of the map's range.
#include "host/numerics/preimages.hpp"

#include "host/numerics/geometry.hpp"
#include "host/numerics/qr.hpp"
#include "host/numerics/vectors.hpp"

namespace pirp::numerics {
namespace {

/// The grid has this many points, times the square of the dimension, and keeps this far from the borders.
constexpr Index kGridPoints = 48;
constexpr double kImageMargin = 1e-3;
/// A component that varies by less than this share of its size is a constant with rounding.
constexpr double kConstant = 1e-9;

/// For the Jacobian: near the square root of the rounding unit, as suits a one-sided difference.
constexpr double kJacobianStep = 1e-7;
/// A column of the Jacobian that is independent by less than this shows only the error of differences.
constexpr double kDependentColumn = 1e-5;
/// The iteration ends at the first residual. Once it has stalled, the second is still a solution.
constexpr double kExactResidual = 1e-11, kAcceptedResidual = 1e-8;
/// It has stalled after so many steps that each left over this share of the least residual.
constexpr int kMostSetbacks = 3;
constexpr double kProgress = 0.7;
/// A map that folds more often than this is not searched further.
constexpr int kMostStarts = 32;

/// Two solutions are one if they are this close, or if the residual between them is this small.
constexpr double kSameSolution = 1e-5, kLevelResidual = 1e-7;
/// The way between them is tried at this share of it, which no symmetry singles out.
constexpr double kShareBetween = 0.43;
constexpr double kSameComponent = 1e-4;
/// A collision is reported only between points that print differently.
constexpr double kCollisionDistance = 1e-4;

}  // namespace

PreimageSearch::PreimageSearch(const Domain& domain, VectorField map, const RunContext& context)
    : even_(domain),
      domain_(even_.domain()),
      map_(
          [even = even_, given = std::move(map)](const Point& point) { return given(even.to_given(point)); }),
      context_(context),
      axes_(domain_.free_axes()),
      grid_(domain_, kGridPoints * std::ssize(axes_) * std::ssize(axes_), kImageMargin) {
  for (const Point& point : grid_.points) {
    context_.throw_if_stopped();
    images_.push_back(point.empty() ? Point() : map_(point));
  }
  scale_images();
  for (Index i = 0; i < std::ssize(images_); ++i) {
    double& reach = reaches_.emplace_back();
    for (const auto& [before, after] : grid_.neighbours(i)) {
      reach += std::max(euclidean_distance(images_[i], images_[before]),
                        euclidean_distance(images_[i], images_[after]));
    }
  }
}

void PreimageSearch::scale_images() {
  std::vector<double> lows, highs;
  for (const auto& image : images_) {
    if (lows.empty()) lows = highs = image;
    for (std::size_t k = 0; k < image.size(); ++k) {
      lows[k] = std::fmin(lows[k], image[k]);
      highs[k] = std::fmax(highs[k], image[k]);
    }
  }
  for (std::size_t k = 0; k < lows.size(); ++k) {
    const double range = highs[k] - lows[k];
    scales_.push_back(range > kConstant * std::abs(highs[k]) ? 1 / range : 0);
  }
  for (auto& image : images_) {
    for (std::size_t k = 0; k < image.size(); ++k) image[k] *= scales_[k];
  }
}

std::vector<double> PreimageSearch::image_of(const Point& point) const {
  context_.throw_if_stopped();
  std::vector<double> image = map_(point);
  for (std::size_t k = 0; k < image.size(); ++k) image[k] *= scales_[k];
  return image;
}

/// One vector for each free axis. Each difference is taken away from the nearer end.
Table PreimageSearch::jacobian(const Point& point, const std::vector<double>& image) const {
  Table slopes{static_cast<int>(image.size())};
  for (const int k : axes_) {
    const Axis& axis = domain_.axes[k];
    const double step = point[k] - axis.low < axis.high - point[k] ? kJacobianStep : -kJacobianStep;
    Point beside = point;
    beside[k] += step * axis.width();
    const std::vector<double> other = image_of(beside);
    for (std::size_t j = 0; j < image.size(); ++j) slopes.values.push_back((other[j] - image[j]) / step);
  }
  return slopes;
}

/// Each step minimises |image + J step - target|.
std::optional<Point> PreimageSearch::gauss_newton(Point point, const std::vector<double>& target) const {
  double least = kInfinity;
  for (int setbacks = 0; setbacks < kMostSetbacks;) {
    const std::vector<double> image = image_of(point);
    std::vector<double> residual(image.size());
    std::ranges::transform(target, image, residual.begin(), std::minus());
    const double size = norm(residual);
    if (size < kExactResidual) return point;
    setbacks += size < kProgress * least ? 0 : 1;
    least = std::fmin(least, size);

    const std::vector<double> step = least_squares(jacobian(point, image), residual, kDependentColumn);
    for (std::size_t i = 0; i < step.size(); ++i) point[axes_[i]] += step[i] * domain_.axes[axes_[i]].width();
    if (!std::isfinite(norm(step)) || !project_inside(domain_, point, 0)) return std::nullopt;
  }
  if (euclidean_distance(image_of(point), target) < kAcceptedResidual) return point;
  return std::nullopt;
}

bool PreimageSearch::are_separate(const Point& a, const Point& b, const std::vector<double>& target) const {
  for (std::size_t k = 0; k < a.size(); ++k) {
    if (!domain_.axes[k].values.empty() && a[k] != b[k]) return true;
  }
  // Where the map merely levels off, it has the same value in between too. By symmetry it may have that
  // value exactly half way in any case.
  return scaled_distance(domain_, a, b) > kSameSolution &&
         !(euclidean_distance(image_of(interpolate(a, b, kShareBetween)), target) < kLevelResidual);
}

/// A component that spans many decades has a tiny residual throughout the lower ones. So each must also agree
/// beside its own size, or beside how far it strays between the points.
bool PreimageSearch::have_one_image(const Point& a, const Point& b) const {
  const std::vector<double> first = image_of(a), second = image_of(b),
                            between = image_of(interpolate(a, b, kShareBetween));
  for (std::size_t k = 0; k < first.size(); ++k) {
    const double size = std::fmax(std::abs(first[k]), std::abs(between[k] - first[k]));
    if (std::abs(first[k] - second[k]) > kSameComponent * size) return false;
  }
  return true;
}

std::vector<Point> PreimageSearch::others_like(const Point& point) const {
  std::vector<Point> found = other_preimages(even_.from_given(point));
  for (Point& other : found) other = even_.to_given(other);
  return found;
}

std::vector<Point> PreimageSearch::other_preimages(const Point& point) const {
  const std::vector<double> target = image_of(point);
  std::vector<double> residuals;
  for (const auto& image : images_)
    residuals.push_back(image.empty() ? kInfinity : euclidean_distance(image, target));
  // Neighbours along a list are unrelated, so there a start need not be a local minimum.
  const bool has_lists = std::ranges::any_of(domain_.axes, [](auto& axis) { return !axis.values.empty(); });

  std::vector<Point> found = {point};
  for (Index i = 0, starts = 0; i < std::ssize(residuals) && starts < kMostStarts; ++i) {
    if (!(residuals[i] <= reaches_[i])) continue;
    const auto is_lowest = [&](const auto& beside) {
      return residuals[i] <= std::min(residuals[beside.first], residuals[beside.second]);
    };
    if (!has_lists && !std::ranges::all_of(grid_.neighbours(i), is_lowest)) continue;
    ++starts;
    const std::optional<Point> solution = gauss_newton(grid_.points[i], target);
    if (!solution || !have_one_image(point, *solution)) continue;
    const Point& other = *solution;
    if (std::ranges::all_of(found, [&](const Point& known) { return are_separate(known, other, target); }))
      found.push_back(other);
  }
  found.erase(found.begin());
  return found;
}

std::optional<std::pair<Point, Point>> PreimageSearch::find_collision(int axes) const {
  // The smaller side of a fold reaches the border of the domain, so points near the borders are among these.
  // Their margin is not that of the images' grid, so that they are no points of it.
  constexpr int kGenericProbes = 5, kProbesPerAxis = 8, kMostProbes = 256;
  std::vector<Point> probes = generic_points(domain_, kGenericProbes);
  const SearchGrid coarse(domain_, kProbesPerAxis * std::ssize(axes_), 3 * kImageMargin);
  probes.insert(probes.end(), coarse.points.begin(), coarse.points.end());

  for (std::size_t i = 0; i < probes.size(); i += 1 + probes.size() / kMostProbes) {
    if (probes[i].empty()) continue;
    for (const Point& other : other_preimages(probes[i])) {
      if (scaled_distance(domain_, std::span(other).first(axes), probes[i]) > kCollisionDistance)
        return std::pair(even_.to_given(probes[i]), even_.to_given(other));
    }
  }
  return std::nullopt;
}

}  // namespace pirp::numerics

#include "host/asymptotics/fibres.hpp"

#include <algorithm>

#include "host/numerics/bisection.hpp"
#include "host/numerics/geometry.hpp"
#include "host/numerics/global_maximum.hpp"

namespace pirp::asymptotics {
namespace {

/// Two searches have found the same preimage if they agree to this share of the widths.
constexpr double kSamePreimage = 1e-5;
/// The level's direction is tested at about this many points, by a step of half their margin.
constexpr Index kMonotoneProbes = 200;
constexpr double kMonotoneMargin = 1e-4;
/// A smaller relative change in the level is rounding.
constexpr double kLevelRounding = 1e-14;
/// For the level's extremes. It is monotone, so a small grid finds them.
constexpr Index kLevelGrid = 81;

/// The fibre level(point) = target, as the graph of one coordinate over the others.
struct LevelSet {
  ScalarField level;
  double target;
  int solved;  ///< That coordinate.
  Axis axis;

  [[nodiscard]] double residual(std::span<const double> point, double value) const {
    Point moved = to_point(point);
    moved[solved] = value;
    return level(moved) - target;
  }

  /// Not positive where the fibre passes over the point.
  [[nodiscard]] double excess(std::span<const double> point) const {
    const double low = residual(point, axis.low), high = residual(point, axis.high);
    return std::max(std::min(low, high), -std::max(low, high));
  }

  /// Onto the fibre, or else to the nearer end.
  void lift(std::span<double> point) const {
    point[solved] = find_root([&](double x) { return residual(point, x); }, axis.low, axis.high);
  }
};

}  // namespace

FlatFibres::FlatFibres(const AsymptoticModel& model) : model_(model), base_(model.domain()) {
  for (int k = 0; k < model.dimension(); ++k) {
    if (has_variable(model.ranks().side_axes, k)) continue;
    base_.axes[k] = Axis::pinned(model.probes()[0][k]);
    base_.cuts.clear();
  }
}

bool FlatFibres::join_separate_pieces() {
  using Nuisance = AsymptoticModel::Nuisance;
  if (model_.side_measures_hidden()) {
    if (!model_.indistinguishable_points(Seen::kSideOnly)) return false;
    throw NotComputable("S confounds the parameters with one that is integrated out");
  }
  PreimageSearch at_lowest(base_, model_.centres(Seen::kSideOnly, Nuisance::kLowest), model_.context());
  const PreimageSearch at_highest(base_, model_.centres(Seen::kSideOnly, Nuisance::kHighest),
                                  model_.context());
  const auto pair = at_lowest.find_collision(model_.dimension());
  if (!pair && !at_highest.find_collision(model_.dimension())) return false;

  const auto holds_at_highest = [&](const std::pair<Point, Point>& both) {
    return std::ranges::any_of(at_highest.others_like(both.first), [&](const Point& other) {
      return scaled_distance(base_, other, both.second) < kSamePreimage;
    });
  };
  if (!pair || !holds_at_highest(*pair) || (model_.fisher().unsettled_side & model_.ranks().side_axes) != 0)
    throw NotComputable("which parameters S confuses changes with the value of what is averaged over");
  preimages_.emplace(std::move(at_lowest));
  return true;
}

std::shared_ptr<const Density> FlatFibres::piece_at(const Point& point) const {
  const AsymptoticModel& model = model_;
  Domain slice = model.domain();
  bool on_border = false;
  for (int k = 0; k < model.dimension(); ++k) {
    if (!has_variable(model.ranks().side_axes, k)) continue;
    on_border |= point[k] == slice.axes[k].low || point[k] == slice.axes[k].high;
    slice.axes[k] = Axis::pinned(point[k]);
  }
  const ScalarField ratio = [&model](const Point& at) {
    return model.log_ratio(at, model.ranks().side_axes);
  };
  const ScalarField its_limit = [&model, ratio](const Point& at) {
    return value_or_boundary_limit(model.domain(), ratio, at);
  };
  return std::make_shared<const Density>(slice, pointwise(on_border ? its_limit : ratio), model.context());
}

Fibre FlatFibres::through(const Point& point) const {
  std::vector<Point> places = preimages_ ? preimages_->others_like(point) : std::vector<Point>();
  places.push_back(point);
  std::ranges::sort(places);
  Fibre fibre;
  for (const Point& place : places) {
    std::shared_ptr<const Density> density = piece_at(place);
    if (density->log_total() > -kInfinity) fibre.push_back({1, std::move(density)});
  }
  return fibre;
}

CurvedFibres::CurvedFibres(const AsymptoticModel& model) : model_(model) {
  const SearchGrid grid(model.domain(), kMonotoneProbes, kMonotoneMargin);
  const VectorField centres = model.centres(Seen::kSideOnly);
  for (std::size_t component = 0; component < centres(model.probes()[0]).size(); ++component) {
    level_ = [centres, component](const Point& point) { return centres(point)[component]; };
    for (axis_ = model.dimension() - 1; axis_ >= 0; --axis_) {
      if (is_monotone(grid) && find_range()) return;
    }
  }
  throw NotComputable("the fibres that S fixes turn back along every parameter; reparametrise");
}

bool CurvedFibres::is_monotone(const SearchGrid& grid) const {
  bool rises = false, falls = false;
  for (Point point : grid.points) {
    if (point.empty()) continue;
    model_.context().throw_if_stopped();
    const double here = level_(point);
    point[axis_] += kMonotoneMargin / 2 * model_.domain().axes[axis_].width();
    const double change = level_(point) - here;
    (change > 0 ? rises : falls) = true;
    if (!(std::abs(change) > kLevelRounding * std::abs(here)) || (rises && falls)) return false;
  }
  return true;
}

bool CurvedFibres::find_range() {
  const double scale = std::abs(level_(model_.probes()[0]) - level_(model_.probes().back()));
  const auto extreme = [&](double sign) {
    const ScalarField scaled = [&](const Point& point) { return sign * level_(point) / scale; };
    return sign * scale * global_maximum(model_.domain(), scaled, kLevelGrid, model_.context()).value;
  };
  highest_ = extreme(1);
  lowest_ = extreme(-1);
  return std::isfinite(highest_ - lowest_);
}

// J_S has rank 1, and its entry for the solved axis stands in for |J_S|. That is the Jacobian of the graph
// too.
Fibre CurvedFibres::at(double share) const {
  const LevelSet graph{level_, std::lerp(lowest_, highest_, share), axis_, model_.domain().axes[axis_]};
  const Lift lift = [graph](std::span<double> point) { graph.lift(point); };

  // The fibre's projection onto the other axes.
  Domain projection{model_.domain().axes};
  projection.axes[axis_] = Axis::pinned(graph.axis.low);
  projection.cuts.emplace_back([graph, range = highest_ - lowest_](std::span<const double> point) {
    return graph.excess(point) / range;
  });
  for (const PointFunction& cut : model_.domain().cuts) {
    projection.cuts.emplace_back([lift, cut](std::span<const double> point) {
      Point lifted = to_point(point);
      lift(lifted);
      return cut(lifted);
    });
  }
  const auto ratio = [&model = model_, k = axis_](const Point& point) {
    return model.log_ratio(point, model::Mask{1} << k);
  };
  return {{1, std::make_shared<const Density>(projection, pointwise(ratio), model_.context(), lift)}};
}

}  // namespace pirp::asymptotics

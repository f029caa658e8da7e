// A continuum whose densities jump at places that move with the parameter.
//
// On finitely many anchors the channel is exact, since its panels end at their jumps. For a prior on those,
// R is smooth except where a jump meets one of an atom's. So R is read at such meetings and half way between
// them, which bounds it over the range, and the places where it is too high become anchors in turn.
#include <fmt/format.h>

#include <algorithm>

#include "host/run/solve_steps.hpp"

namespace pirp {
namespace {

using Points = std::vector<double>;

constexpr Index kMostAnchors = 2500, kMostCells = 80'000'000;

class Jumps {
 public:
  Jumps(const std::vector<model::Expr>& places, const Axis& axis) : axis_(axis) {
    for (const model::Expr& place : places) places_.emplace_back(place);
    for (int i = 0; i <= 32; ++i) scan_.push_back(std::lerp(axis.low, axis.high, i / 32.0));
  }

  /// An even grid, and the chains of meetings that start from the ends of the range.
  [[nodiscard]] Points first_anchors() const {
    Points chains = {axis_.low, axis_.high}, all = merged(scan_, chains);
    for (std::size_t known = 0; known < chains.size() && chains.size() < 500;) {
      known = chains.size();
      all = merged(all, chains);
      chains = merged(chains, meetings(chains));
    }
    return all;
  }

  /// Where one jump lies on another jump of one of these points.
  [[nodiscard]] Points meetings(const Points& points) const {
    Points found;
    for (const model::Function& fixed : places_) {
      for (const model::Function& moving : places_) {
        for (std::size_t i = 0; &fixed != &moving && i < points.size(); ++i)
          add_roots(moving, fixed({&points[i], 1}), found);
      }
    }
    return found;
  }

  /// Adds the points that are not, but for rounding, among the first.
  [[nodiscard]] Points merged(Points points, Points more) const {
    const double rounding = 1e-12 * std::max(std::abs(axis_.low), std::abs(axis_.high));
    std::erase_if(more, [&](double x) {
      const auto next = std::ranges::lower_bound(points, x - rounding);
      return next != points.end() && *next <= x + rounding;
    });
    std::ranges::sort(more);
    std::unique_copy(more.begin(), more.end(), std::back_inserter(points),
                     [&](double a, double b) { return b - a <= rounding; });
    std::ranges::sort(points);
    return points;
  }

 private:
  void add_roots(const model::Function& place, double level, Points& roots) const {
    const auto above = [&](double x) { return place({&x, 1}) > level; };
    for (std::size_t i = 1; i < scan_.size(); ++i) {
      double left = scan_[i - 1], right = scan_[i];
      const bool starts_above = above(left);
      if (starts_above == above(right)) continue;
      for (int round = 0; round < 60; ++round)
        (above((left + right) / 2) == starts_above ? left : right) = (left + right) / 2;
      roots.push_back(left);
    }
  }

  const Axis& axis_;
  std::vector<model::Function> places_;
  Points scan_;
};

/// The highest value on [-1, 1] of the parabola through three values.
double parabola_top(double left, double middle, double right) {
  const double slope = (right - left) / 2, bend = middle - (left + right) / 2;
  return std::abs(slope) < 2 * bend ? middle + slope * slope / (4 * bend) : std::max({left, middle, right});
}

}  // namespace

void solve_jumps(Runner& runner, const model::Experiment& experiment, double tolerance, const Solution*,
                 SolvedMember& member) {
  const model::Instance& instance = experiment.instance();
  const Jumps jumps(experiment.jumps(), instance.domain.axes[0]);
  Points& anchors = member.resolution.anchors = jumps.first_anchors();
  Solution& solution = member.solution;
  SolvedMember earlier;
  for (double goal = 1e-3;;) {
    // No solve need be much closer than the anchors allow.
    solve_levels(runner, experiment, std::max(goal, tolerance / 2), nullptr, member);
    const Points corners = jumps.merged(anchors, jumps.meetings(solution.points.values));
    model::Resolution check = member.resolution;
    Points& points = check.anchors = {corners[0]};
    for (std::size_t i = 1; i < corners.size(); ++i)
      points.insert(points.end(), {(corners[i - 1] + corners[i]) / 2, corners[i]});
    const auto channel = runner.channel({experiment.discretize(check).rows}, {1, points});
    std::vector<double> weights(points.size()), scores(points.size());
    for (std::size_t i = 0; i < solution.weights.size(); ++i) {
      weights[std::ranges::lower_bound(points, solution.points.values[i]) - points.begin()] =
          solution.weights[i];
    }
    Mixture mixture;
    channel->mix(weights, mixture);
    channel->score(mixture, scores);
    for (std::size_t i = 0; i < points.size(); ++i)
      scores[i] -= price_at(instance, solution, {&points[i], 1});

    const double on_anchors = solution.upper;
    std::vector<double> tops;
    for (std::size_t i = 1; i < points.size(); i += 2) {
      solution.upper =
          std::max(solution.upper, tops.emplace_back(parabola_top(scores[i - 1], scores[i], scores[i + 1])));
    }
    const double allowed = std::max(tolerance * std::min(1.0, solution.upper), 1e-12),
                 gap = solution.upper - solution.lower;
    const bool at_tolerance = goal <= tolerance / 2;
    if ((gap <= allowed && at_tolerance) || solution.stop != Stop::kConverged)
      return keep_better(earlier, member);
    if ((solution.stop = runner.stop_reason()) != Stop::kConverged) return;

    Points violators;
    const double level = std::max(on_anchors, solution.lower + std::max(allowed, gap / 8));
    for (std::size_t i = 0; i < points.size(); ++i) {
      if ((i % 2 == 1 ? tops[i / 2] : scores[i]) > level) violators.push_back(points[i]);
    }
    const Points next = jumps.merged(anchors, violators);
    const double growth = static_cast<double>(next.size()) / static_cast<double>(anchors.size());
    const double cells =
        static_cast<double>(channel->shape().cells) * std::pow(growth, 1 + experiment.dials().size());
    if (std::ssize(next) > kMostAnchors || cells > kMostCells ||
        (next.size() == anchors.size() && at_tolerance)) {
      solution.stop = gap <= allowed ? Stop::kConverged : Stop::kStalled;
      member.result.notes = {fmt::format(
          "The density jumps, and the best prior is spread so finely that {} atoms come no closer than this.",
          solution.weights.size())};
      return;
    }
    earlier = member;
    anchors = next;
    goal = std::min(goal / 2, gap / 64);
  }
}

}  // namespace pirp

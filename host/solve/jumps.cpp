// A continuum whose densities jump at places that move with the parameter.
//
// On finitely many anchors the channel is exact, since its panels end at their jumps. For a prior on those,
// R is smooth except where a jump meets one of an atom's. So R is read at such meetings and half way between
// them, which bounds it over the range, and the places where it is too high become anchors in turn.
#include <fmt/format.h>

#include <algorithm>

#include "host/discretize/model_rows.hpp"
#include "host/expr/minimize.hpp"
#include "host/numerics/bisection.hpp"
#include "host/solve/steps.hpp"
#include "solvers/gate.hpp"

namespace pirp {
namespace {

using Points = std::vector<double>;

/// Each anchor adds columns as well as a row, so these two are reached together, at about a gigabyte.
constexpr Index kMostAnchors = 2500, kMostCells = 80'000'000;
/// The first solve only has to show where anchors are missing.
constexpr double kFirstTolerance = 1e-3;
/// A place becomes an anchor if R there passes the prior's information by this share of the gap.
constexpr double kViolatorShare = 1.0 / 8;
/// The scan is wanted to this share of the allowed gap, unless the gap is this many times that.
constexpr double kScanPrecision = 1.0 / 8, kFarGaps = 8;
/// The next solve aims this far below the last gap, so that its own gap does not hide the violators.
constexpr double kNextGapShare = 1.0 / 64;

/// The places of a density's jumps, as functions of the parameter.
class JumpPlaces {
 public:
  JumpPlaces(const std::vector<expr::Expr>& places, const Axis& axis) : axis_(axis) {
    constexpr int kScanCells = 32;  // With the model's own cells, a jump's place is monotone within each.
    for (const expr::Expr& place : places) places_.emplace_back(place);
    for (int i = 0; i <= kScanCells; ++i)
      scan_.push_back(std::lerp(axis.low, axis.high, 1.0 * i / kScanCells));
    scan_ = merged(scan_, axis.edges);
    // Where a jump turns back, R has a maximum that three points would only approach.
    for (const expr::Expr& place : places) {
      const expr::Function& at = places_[&place - places.data()];
      const expr::IsClose is_close = [&](double gap, const Point& point) {
        return gap <= kModelRounding * std::abs(at(point));
      };
      for (const expr::Expr& height : {place, -place}) {
        if (const auto extreme = expr::minimize(height, {&axis, 1}, is_close))
          turns_.push_back(extreme->point[0]);
      }
    }
    scan_ = merged(scan_, turns_);
  }

  /// An even grid, and the chains of meetings that start from the ends of the range, and of the jumps' own.
  [[nodiscard]] Points first_anchors() const {
    constexpr std::size_t kMostInChains = 500;  // A chain can go on for ever, towards a fixed point.
    Points chains = merged({axis_.low, axis_.high}, turns_), all = merged(scan_, chains);
    for (std::size_t known = 0; known < chains.size() && chains.size() < kMostInChains;) {
      known = chains.size();
      all = merged(all, chains);
      chains = merged(chains, meetings(chains));
    }
    return all;
  }

  /// Where one jump lies on another jump of one of these points.
  [[nodiscard]] Points meetings(const Points& points) const {
    Points found;
    for (const expr::Function& fixed : places_) {
      for (const expr::Function& moving : places_) {
        for (std::size_t i = 0; &fixed != &moving && i < points.size(); ++i)
          add_crossings(moving, fixed({&points[i], 1}), found);
      }
    }
    return found;
  }

  /// Adds the points that are not, but for rounding, among the first.
  [[nodiscard]] Points merged(Points points, Points more) const {
    const double rounding = kModelRounding * std::max(std::abs(axis_.low), std::abs(axis_.high));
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
  void add_crossings(const expr::Function& place, double level, Points& crossings) const {
    const auto above = [&](double x) { return place({&x, 1}) > level; };
    for (std::size_t i = 1; i < scan_.size(); ++i) {
      const bool starts_above = above(scan_[i - 1]);
      if (starts_above == above(scan_[i])) continue;
      const auto as_at_start = [&](double x) { return above(x) == starts_above; };
      crossings.push_back(bisect({scan_[i - 1], scan_[i]}, as_at_start).inside);
    }
  }

  const Axis& axis_;
  std::vector<expr::Function> places_;
  Points scan_, turns_;
};

/// The highest value on [-1, 1] of the parabola through three values.
double parabola_top(double left, double middle, double right) {
  const double slope = (right - left) / 2, bend = middle - (left + right) / 2;
  return std::abs(slope) < 2 * bend ? middle + slope * slope / (4 * bend) : std::max({left, middle, right});
}

/// R less the price of the costs, over the whole range.
struct RangeScan {
  Points points;  ///< The kinks of R, and between each two the middle.
  /// At a kink the value, and at a middle the highest between its kinks.
  std::vector<double> heights;
  std::vector<double>
      rises;  ///< How much of a height is the parabola's guess, above the values that were computed.
  Index cells = 0;
};

/// `kinks` ascend, and include the atoms.
RangeScan scan_between(const Points& kinks, const model::Experiment& experiment, const Attempt& attempt,
                       const RunContext& context) {
  const Solution& solution = attempt.solution;
  RangeScan scan{{kinks[0]}};
  Points& points = scan.points;
  for (std::size_t i = 1; i < kinks.size(); ++i)
    points.insert(points.end(), {(kinks[i - 1] + kinks[i]) / 2, kinks[i]});

  model::Resolution exact_at_points = attempt.resolution;
  exact_at_points.anchors = points;
  const auto channel = model::ModelRows(context, experiment.discretize(exact_at_points)).on_host({1, points});
  std::vector<double> weights(points.size()), scores(points.size());
  for (std::size_t i = 0; i < solution.weights.size(); ++i)
    weights[std::ranges::lower_bound(points, solution.points.values[i]) - points.begin()] =
        solution.weights[i];
  Mixture mixture;
  channel->mix(weights, mixture);
  channel->score(mixture, scores);
  for (std::size_t i = 0; i < points.size(); ++i)
    scores[i] -= price_at(experiment.instance(), solution, {&points[i], 1});

  scan.heights = scores;
  scan.rises.resize(scores.size());
  for (std::size_t i = 1; i < points.size(); i += 2) {
    scan.heights[i] = parabola_top(scores[i - 1], scores[i], scores[i + 1]);
    scan.rises[i] = scan.heights[i] - std::max({scores[i - 1], scores[i], scores[i + 1]});
  }
  scan.cells = channel->shape().cells;
  return scan;
}

/// A parabola only guesses at a maximum. So where a guess would decide the bound, its interval is halved,
/// until the values that are computed come within `precision` of the highest.
RangeScan scan_range(const model::Experiment& experiment, const JumpPlaces& jumps, const Attempt& attempt,
                     double precision, const RunContext& context) {
  constexpr int kMostHalvings = 12;
  // A guess is taken to be off by this many times its rise at most.
  constexpr double kSafety = 2;
  Points kinks = jumps.merged(attempt.resolution.anchors, jumps.meetings(attempt.solution.points.values));
  for (int halving = 0;; ++halving) {
    RangeScan scan = scan_between(kinks, experiment, attempt, context);
    double computed = -kInfinity;
    for (std::size_t i = 0; i < scan.points.size(); ++i)
      computed = std::max(computed, scan.heights[i] - scan.rises[i]);
    Points in_doubt;
    for (std::size_t i = 0; i < scan.points.size(); ++i) {
      scan.heights[i] += (kSafety - 1) * scan.rises[i];
      if (scan.heights[i] > computed + precision) in_doubt.push_back(scan.points[i]);
    }
    // While the bound is far off anyway, its last digits are of no use.
    const bool is_far = computed - attempt.solution.lower > kFarGaps * precision;
    if (in_doubt.empty() || is_far || halving == kMostHalvings) return scan;
    kinks = jumps.merged(kinks, in_doubt);
  }
}

Points violators(const RangeScan& scan, double level) {
  Points above;
  for (std::size_t i = 0; i < scan.points.size(); ++i) {
    if (scan.heights[i] > level) above.push_back(scan.points[i]);
  }
  return above;
}

bool affordable(const model::Experiment& experiment, const RangeScan& scan, std::size_t anchors_now,
                std::size_t anchors_next) {
  const double growth = static_cast<double>(anchors_next) / static_cast<double>(anchors_now);
  const double cells =
      static_cast<double>(scan.cells) * std::pow(growth, 1 + experiment.discretized_variables().size());
  return static_cast<Index>(anchors_next) <= kMostAnchors && cells <= kMostCells;
}

}  // namespace

Attempt solve_with_jumps(const model::Experiment& experiment, const Goal& goal, const RunContext& context,
                         Attempt so_far) {
  const JumpPlaces jumps(experiment.jumps(), experiment.instance().domain.axes[0]);
  const StopRule rule{goal.tolerance, kModelRounding};
  const double closest = goal.tolerance / 2;  // The other half is for R between the anchors.
  Attempt attempt = std::move(so_far), earlier;
  attempt.resolution.anchors = jumps.first_anchors();
  for (double aim = kFirstTolerance;;) {
    RangeScan scan;
    try {
      attempt = solve_and_refine(experiment, {std::max(aim, closest), goal.method}, context,
                                 std::move(attempt), nullptr);
      scan = scan_range(experiment, jumps, attempt, kScanPrecision * rule.allowed_gap(attempt.solution.upper),
                        context);
    } catch (const Stopped& stopped) {
      if (earlier.solution.weights.empty()) throw;
      earlier.solution.verdict = stopped.reason;
      return earlier;
    }
    Solution& solution = attempt.solution;
    const double on_anchors =
        std::exchange(solution.upper, std::max(solution.upper, std::ranges::max(scan.heights)));
    if (!solution.verdict.converged()) return better_of(earlier, std::move(attempt));

    solution.verdict = CertificateGate::judge("anchors", solution, rule, context);
    if ((solution.verdict.converged() && aim <= closest) || context.stopped()) return attempt;

    const double gap = solution.upper - solution.lower;
    const double excess = std::max(rule.allowed_gap(solution.upper), kViolatorShare * gap);
    Points& anchors = attempt.resolution.anchors;
    const Points next = jumps.merged(anchors, violators(scan, std::max(on_anchors, solution.lower + excess)));
    if (!affordable(experiment, scan, anchors.size(), next.size()) ||
        (next.size() == anchors.size() && aim <= closest)) {
      attempt.why_stalled = fmt::format(
          "The density jumps, and the best prior is spread so finely that {} atoms come no closer than this.",
          solution.weights.size());
      return attempt;
    }
    earlier = attempt;
    anchors = next;
    aim = std::min(aim / 2, kNextGapShare * gap);
  }
}

}  // namespace pirp

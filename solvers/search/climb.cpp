// Many local searches in step, so that each pass over the columns serves them all. Along smooth axes they
// take quasi-Newton steps. Along the others they try a step to each side, and halve it when neither rises.
#include <algorithm>
#include <numeric>

#include "host/numerics/quasi_newton.hpp"
#include "solvers/search/ascents.hpp"

namespace pirp::search {
namespace {

constexpr std::size_t kMemory = 6;
/// R curves about this much less than the metric does, since the prior's mixture curves too.
constexpr double kFirstScale = 3;
constexpr double kCut = 0.3, kLeastShare = 0.02;
/// A climber may still gain this many times what its next step promises.
constexpr double kHope = 6;
/// In standard errors: the first step to each side, and the last.
constexpr double kFirstPoll = 0.8, kLastPoll = 0.03;

struct Climber {
  Point point, gradient;
  double height = 0, first_coverage = 1;
  LocalMetric metric;
  numerics::QuasiNewton memory{kMemory, kFirstScale};
  double share = 1;  ///< Of the full step.
};

class Climbers {
 public:
  Climbers(SampledColumns& columns, const Prices& prices, const Table& points, std::uint64_t seed,
           const RunContext& context)
      : columns_(columns),
        model_(columns.model()),
        prices_(prices),
        context_(context),
        around_(columns.neighbourhood(points)) {
    const Scores scores = priced(points, around_, true);
    for (LocalMetric& metric : LocalMetric::at(points, model_, columns.simulator(), seed, context)) {
      const Index i = std::ssize(all);
      all.push_back({to_point(points[i]), to_point(scores.slopes[i]), scores.values[i],
                     smaller(1.0, scores.coverage[i]), std::move(metric)});
    }
  }

  std::vector<Climber> all;

  void follow_slopes(double level, const AscentLimits& limits) {
    std::vector<Index> active(all.size());
    std::iota(active.begin(), active.end(), 0);
    for (int step = 0; step < limits.steps && !context_.stopped(); ++step) {
      Table trials{static_cast<int>(model_.domain.axes.size())};
      std::erase_if(active, [&](Index i) {
        const std::optional<Point> next =
            next_point(all[i], step < 2 ? -kInfinity : level, limits.least_gain);
        if (next) trials.push_back(*next);
        return !next;
      });
      if (active.empty()) return;
      const Scores scores = priced(trials, around_.of_rows(active), true);
      for (Index k = 0; k < trials.size(); ++k) {
        Climber& climber = all[active[k]];
        if (scores.coverage[k] < kLeastCoverage * climber.first_coverage) {
          climber.share *= kCut;
        } else {
          consider(climber, trials[k], scores.values[k], scores.slopes[k]);
        }
      }
    }
  }

  /// Scores those above a level again, among the neighbours that they now have.
  void confirm(double level) {
    Table points{static_cast<int>(model_.domain.axes.size())};
    for (const Climber& climber : all) {
      if (climber.height > level) points.push_back(climber.point);
    }
    if (points.size() == 0) return;
    const std::vector<double> heights = priced(points, columns_.neighbourhood(points), false).values;
    for (auto next = heights.begin(); Climber & climber : all) {
      if (climber.height > level) climber.height = *next++;
    }
  }

  /// Only the highest few are worth the many rows that this takes.
  void poll(const AscentLimits& limits) {
    constexpr std::size_t kLeastPolled = 16, kShare = 4;
    std::vector<Index> active(all.size());
    std::iota(active.begin(), active.end(), 0);
    std::ranges::stable_sort(active, std::greater(), [&](Index i) { return all[i].height; });
    active.resize(smaller(all.size(), larger(kLeastPolled, all.size() / kShare)));
    for (Climber& climber : all) climber.share = kFirstPoll;
    for (int step = 0; step < limits.steps && !active.empty() && !context_.stopped(); ++step) {
      Table trials{static_cast<int>(model_.domain.axes.size())};
      std::vector<Index> owners;
      for (const Index i : active) {
        add_sidesteps(all[i], trials);
        owners.resize(trials.size(), i);
        all[i].share /= 2;
      }
      if (owners.empty()) return;
      const Scores scores = priced(trials, columns_.neighbourhood(trials), false);
      std::vector<bool> rose(all.size());
      for (Index k = 0; k < trials.size(); ++k) {
        Climber& climber = all[owners[k]];
        if (!(scores.values[k] > climber.height)) continue;
        climber.point = to_point(trials[k]);
        climber.height = scores.values[k];
        if (!rose[owners[k]]) climber.share *= 2;
        rose[owners[k]] = true;
      }
      std::erase_if(active, [&](Index i) { return all[i].share < kLastPoll; });
    }
  }

 private:
  Scores priced(const Table& points, const Neighbourhood& around, bool with_slopes) {
    Scores scores = columns_.score(points, around, with_slopes);
    for (Index i = 0; !prices_.constraints.empty() && i < points.size(); ++i) {
      scores.values[i] -= prices_(points[i]);
      if (with_slopes) prices_.subtract_slope(model_.domain, points[i], 1, scores.slopes[i]);
    }
    return scores;
  }

  /// Nothing once it has arrived, or has no hope.
  static std::optional<Point> next_point(Climber& climber, double level, double least_gain) {
    if (climber.share < kLeastShare || !std::isfinite(climber.height) || climber.metric.is_far(climber.point))
      return std::nullopt;
    climber.metric.hold_borders(climber.point, climber.gradient);
    Point step = climber.memory.step(climber.gradient,
                                     [&](std::span<double> vector) { climber.metric.solve(vector); });
    const double promise = numerics::dot(step, climber.gradient) / 2;
    if (!(promise > least_gain) || climber.height + kHope * promise < level) return std::nullopt;
    const Point whole = climber.metric.advance(climber.point, step);
    if (climber.share == 1) return whole;
    std::ranges::transform(whole, climber.point, step.begin(),
                           [&](double to, double from) { return climber.share * (to - from); });
    return climber.metric.advance(climber.point, step);
  }

  static void consider(Climber& climber, std::span<const double> point, double height,
                       std::span<const double> gradient) {
    climber.memory.remember(climber.point, point, climber.gradient, gradient);
    if (!(height > climber.height)) {
      climber.share *= kCut;
      return;
    }
    climber.point = to_point(point);
    climber.gradient = to_point(gradient);
    climber.height = height;
    climber.share = 1;
  }

  void add_sidesteps(const Climber& climber, Table& into) const {
    for (int k = 0; k < into.width; ++k) {
      const Axis& axis = model_.domain.axes[k];
      if (is_smooth(model_, k) || axis.width() == 0) continue;
      for (const int side : {-1, 1}) {
        Point beside = climber.point;
        const double length = climber.share * smaller(climber.metric.unit(k), axis.width() / 4);
        beside[k] = std::clamp(beside[k] + side * length, axis.low, axis.high);
        // The first value that is at least so far, which is another unless this is the end.
        if (!axis.values.empty())
          beside[k] = side > 0 ? *std::ranges::lower_bound(axis.values, beside[k])
                               : std::ranges::upper_bound(axis.values, beside[k])[-1];
        if (beside[k] != climber.point[k] && model_.domain.contains(beside)) into.push_back(beside);
      }
    }
  }

  SampledColumns& columns_;
  SampledModel& model_;
  const Prices& prices_;
  const RunContext& context_;
  Neighbourhood around_;
};

}  // namespace

std::vector<double> climb(SampledColumns& columns, const Prices& prices, double level,
                          const AscentLimits& limits, std::uint64_t seed, const RunContext& context,
                          Table& points) {
  Climbers climbers(columns, prices, points, seed, context);
  climbers.follow_slopes(level, limits);
  climbers.confirm(level);
  climbers.poll(limits);
  std::vector<double> heights;
  points.values.clear();
  for (const Climber& climber : climbers.all) {
    points.push_back(climber.point);
    heights.push_back(climber.height);
  }
  return heights;
}

}  // namespace pirp::search

// Refines a member's discretisation until it no longer moves the bounds.
#include <algorithm>
#include <numeric>

#include "host/run/solve_steps.hpp"

namespace pirp {
namespace {

using model::Experiment;
using model::Resolution;

/// Refinement ends once a row takes this much work. A rough dial gains little per turn, so it ends sooner.
constexpr Index kMostWork = 1 << 24, kMostRoughCells = 1 << 15;
constexpr int kMostTurns = 14;

/// R at a prior's atoms, and then at other points spread over the domain.
struct Reading {
  std::vector<double> scores;
  Index cells = 0, work = 0;  ///< Of one row.
};

/// Estimates what each dial's discretisation costs, by how far one more turn of it moves the bounds.
class Gauge {
 public:
  Gauge(Runner& runner, const Experiment& experiment, const Solution& solution)
      : runner_(runner),
        experiment_(experiment),
        solution_(solution),
        points_(solution.points),
        weights_(solution.weights) {
    if (runner.stop_reason() != Stop::kConverged) keep_few_atoms();
    const Table others = experiment.instance().spread(9);
    points_.values.insert(points_.values.end(), others.values.begin(), others.values.end());
    weights_.resize(points_.size());
  }

  /// One per dial. `turnable` tells which dials can still be turned.
  std::vector<double> errors(const Resolution& resolution, std::vector<bool>& turnable) {
    const Reading now = read(resolution);
    std::vector<double> all;
    turnable.clear();
    for (const model::Dial& dial : experiment_.dials()) {
      const auto index = static_cast<int>(all.size());
      Reading other;
      try {
        other = read(resolution.turned(index));
        turnable.push_back(resolution.level(index) < kMostTurns && other.work <= kMostWork &&
                           (!dial.rough || other.cells <= kMostRoughCells));
      } catch (const model::TooHard&) {
        other = read(resolution.turned(index, -1));
        turnable.push_back(false);
      }
      // The finer channel is not exact either. Doubling covers any error that at least halves with a turn.
      all.push_back(2 * distance(now, other));
    }
    return all;
  }

  Index work(const Resolution& resolution) { return read(resolution).work; }

 private:
  /// Once stopped, there is time only for a rough estimate.
  void keep_few_atoms() {
    const Index stride = 1 + solution_.points.size() / 8;
    points_.values.clear();
    for (Index i = 0; i < solution_.points.size(); i += stride) points_.push_back(solution_.points[i]);
    weights_.assign(points_.size(), 1.0 / static_cast<double>(points_.size()));
  }

  const Reading& read(const Resolution& resolution) {
    std::vector<int> key = resolution.levels;
    key.resize(experiment_.dials().size());
    if (const auto found = readings_.find(key); found != readings_.end()) return found->second;
    const model::Discretized rows = experiment_.discretize(resolution);
    const auto channel = runner_.channel({rows.rows}, points_);
    Mixture mixture;
    channel->mix(weights_, mixture);
    Reading reading{std::vector<double>(weights_.size()), channel->shape().cells / points_.size()};
    reading.work = reading.cells * rows.work_per_cell + rows.work_per_row;
    channel->score(mixture, reading.scores);
    return readings_[key] = std::move(reading);
  }

  /// Away from the atoms, a change in R matters only as far as it could lift R over the upper bound.
  [[nodiscard]] double distance(const Reading& a, const Reading& b) const {
    double most = 0;
    for (Index i = 0; i < points_.size(); ++i) {
      const double headroom = solution_.upper + price_at(experiment_.instance(), solution_, points_[i]) -
                              std::max(a.scores[i], b.scores[i]);
      const double change = std::abs(a.scores[i] - b.scores[i]);
      // A change at a very light atom is undone by a tiny change in its weight, which costs no information.
      most = std::max(most, weights_[i] > 0 ? change * std::min(1.0, 1e6 * weights_[i])
                                            : change - std::max(headroom, 0.0));
    }
    return most;
  }

  Runner& runner_;
  const Experiment& experiment_;
  const Solution& solution_;
  Table points_;
  std::vector<double> weights_;
  std::map<std::vector<int>, Reading> readings_;
};

double total(const std::vector<double>& errors) { return std::accumulate(errors.begin(), errors.end(), 0.0); }

struct Plan {
  Resolution resolution;
  bool last = false;  ///< The tolerance is out of reach, so no more refinement should follow.
};

/// Sets the member's discretisation error, and finds a resolution at which that should meet the tolerance.
Plan refine(Runner& runner, const Experiment& experiment, double allowed, SolvedMember& member) {
  Gauge gauge(runner, experiment, member.solution);
  Resolution resolution = member.resolution;
  Plan fallback{resolution, true};
  std::vector<bool> turnable;
  std::vector<double> errors = gauge.errors(resolution, turnable);
  member.result.discretization_error = total(errors);
  while (total(errors) > allowed) {
    const double share = allowed / static_cast<double>(errors.size());
    const std::vector<int> before = resolution.levels;
    for (int i = 0; i < std::ssize(errors); ++i) {
      if (turnable[i] && errors[i] > share) resolution = resolution.turned(i);
      if (!turnable[i] && errors[i] > allowed) return fallback;
    }
    if (runner.stop_reason() != Stop::kConverged || resolution.levels == before) return fallback;
    try {
      errors = gauge.errors(resolution, turnable);
    } catch (const model::TooHard&) {
      return fallback;
    }
    if (gauge.work(resolution) <= kMostWork / 16) fallback.resolution = resolution;
  }
  return {resolution};
}

}  // namespace

double price_at(const model::Instance& instance, const Solution& solution, std::span<const double> point) {
  double price = 0;
  for (std::size_t k = 0; k < instance.constraints.size(); ++k) {
    const double overspent = instance.constraints[k].cost(point) - instance.constraints[k].budget;
    if (overspent != 0) price += solution.multipliers[k] * overspent;
  }
  return price;
}

void keep_better(const SolvedMember& earlier, SolvedMember& member) {
  const auto doubt = [](const SolvedMember& m) {
    return m.solution.upper - m.solution.lower + m.result.discretization_error.value_or(0);
  };
  const Solution latest = member.solution;
  if (latest.stop == Stop::kConverged || doubt(member) <= doubt(earlier)) return;
  member = earlier;
  member.solution.stop = latest.stop;
  member.solution.sweeps = latest.sweeps;
  member.solution.newton_steps = latest.newton_steps;
}

void solve_levels(Runner& runner, const Experiment& experiment, double tolerance, const Solution* start,
                  SolvedMember& member) {
  Solution& solution = member.solution;
  SolvedMember coarser;
  for (Plan plan;; start = &solution) {
    Solution found = runner.solve(make_problem(experiment, member.resolution), tolerance, start);
    found.sweeps += solution.sweeps;
    found.newton_steps += solution.newton_steps;
    solution = std::move(found);
    member.result.discretization_error = 0;
    if (experiment.dials().empty()) return;
    if (runner.stop_reason() != Stop::kConverged) keep_better(coarser, member);
    if (member.result.discretization_error > 0) return;
    const double allowed = std::max(tolerance * std::min(1.0, solution.upper), 1e-12);
    plan = refine(runner, experiment, plan.last ? kInfinity : allowed, member);
    const Stop reason = runner.stop_reason();
    if (plan.resolution.levels == member.resolution.levels || reason != Stop::kConverged) {
      // A solve on too coarse a channel may stall on its roughness, which is then the better explanation.
      if (member.result.discretization_error > allowed)
        solution.stop = reason == Stop::kConverged ? Stop::kDiscretization : reason;
      return;
    }
    coarser = member;
    member.resolution = plan.resolution;
  }
}

}  // namespace pirp

#include "host/run/solve.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <numeric>

#include "pirp/model.hpp"

namespace pirp {
namespace {

using model::Experiment;
using model::Resolution;

/// Refinement ends once a row has this many cells. A rough dial gains little per turn, so it ends sooner.
constexpr Index kMostRowCells = 1 << 22, kMostRoughRowCells = 1 << 15;
constexpr int kMostTurns = 14;

/// R at a prior's atoms, and then at other points spread over the domain.
struct Reading {
  std::vector<double> scores;
  Index row_cells = 0;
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
        turnable.push_back(resolution.level(index) < kMostTurns &&
                           other.row_cells <= (dial.rough ? kMostRoughRowCells : kMostRowCells));
      } catch (const model::TooHard&) {
        other = read(resolution.turned(index, -1));
        turnable.push_back(false);
      }
      // The finer channel is not exact either. Doubling covers any error that at least halves with a turn.
      all.push_back(2 * distance(now, other));
    }
    return all;
  }

 private:
  const Reading& read(const Resolution& resolution) {
    std::vector<int> key = resolution.levels;
    key.resize(experiment_.dials().size());
    if (const auto found = readings_.find(key); found != readings_.end()) return found->second;
    const auto channel = runner_.channel(make_problem(experiment_, resolution), points_);
    Mixture mixture;
    channel->mix(weights_, mixture);
    Reading reading{std::vector<double>(weights_.size()), channel->shape().cells / points_.size()};
    channel->score(mixture, reading.scores);
    return readings_[key] = std::move(reading);
  }

  /// Away from the atoms, a change in R matters only as far as it could lift R over the upper bound.
  [[nodiscard]] double distance(const Reading& a, const Reading& b) const {
    const auto& constraints = experiment_.instance().constraints;
    double most = 0;
    for (Index i = 0; i < points_.size(); ++i) {
      double headroom = solution_.upper - std::max(a.scores[i], b.scores[i]);
      for (std::size_t k = 0; k < constraints.size(); ++k) {
        const double overspent = constraints[k].cost(points_[i]) - constraints[k].budget;
        if (overspent != 0) headroom += solution_.multipliers[k] * overspent;
      }
      const double change = std::abs(a.scores[i] - b.scores[i]);
      most = std::max(most, weights_[i] > 0 ? change : change - std::max(headroom, 0.0));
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

/// Sets the member's discretisation error. Returns a resolution at which that should meet the tolerance, or
/// the finest within reach.
Resolution refine(Runner& runner, const Experiment& experiment, double allowed, SolvedMember& member) {
  Gauge gauge(runner, experiment, member.solution);
  Resolution resolution = member.resolution;
  std::vector<bool> turnable;
  std::vector<double> errors = gauge.errors(resolution, turnable);
  member.result.discretization_error = total(errors);
  while (total(errors) > allowed && runner.stop_reason() == Stop::kConverged) {
    // No dial is worth turning far past one that is stuck.
    double goal = allowed / static_cast<double>(errors.size());
    for (std::size_t i = 0; i < errors.size(); ++i) goal = std::max(goal, turnable[i] ? 0 : errors[i] / 2);
    const Resolution before = resolution;
    for (std::size_t i = 0; i < errors.size(); ++i) {
      if (turnable[i] && errors[i] > goal) resolution = resolution.turned(static_cast<int>(i));
    }
    if (resolution.levels == before.levels) break;
    try {
      errors = gauge.errors(resolution, turnable);
    } catch (const model::TooHard&) {
      return before;
    }
  }
  return resolution;
}

/// Says so where a third of the prior lies on grid points that are over one standard error from the next.
void note_coarse_grids(Runner& runner, const ModelProblem& problem, const model::Instance& instance,
                       SolvedMember& member) {
  const Solution& solution = member.solution;
  constexpr int kSamples = 16;
  std::vector<double> cumulative(solution.weights.size());
  std::partial_sum(solution.weights.begin(), solution.weights.end(), cumulative.begin());
  for (int k = 0; k < instance.dimension; ++k) {
    const model::FreeParameter& parameter = instance.parameters[k];
    if (!parameter.is_range || parameter.values.empty()) continue;
    Table points{instance.dimension};
    std::vector<std::pair<Index, Index>> pairs;
    for (int sample = 0; sample < kSamples; ++sample) {
      const Index i = std::ranges::lower_bound(cumulative, (sample + 0.5) / kSamples) - cumulative.begin();
      std::vector<double> beside(solution.points[i].begin(), solution.points[i].end());
      const auto above = std::ranges::upper_bound(parameter.values, beside[k]);
      beside[k] = above == parameter.values.end() ? above[-2] : *above;
      if (!instance.domain.contains(beside)) continue;
      pairs.emplace_back(points.size(), points.size() + 1);
      points.push_back(solution.points[i]);
      points.push_back(beside);
    }
    if (pairs.empty()) continue;
    std::vector<double> affinities = runner.channel(problem, points)->affinities(pairs);
    std::ranges::sort(affinities);
    // Rows d standard errors apart have an affinity of about exp(-d^2 / 8).
    const double steps = std::sqrt(-8 * std::log(std::clamp(affinities[affinities.size() / 3], 1e-300, 1.0)));
    if (steps <= 1) continue;
    member.result.notes.push_back(
        fmt::format("The grid of {} is too coarse: its points are about {:.2g} standard errors apart, so the "
                    "capacity over "
                    "the whole range may be much higher. Raise points, or leave it out.",
                    parameter.name, steps));
  }
}

void describe_atoms(const Experiment& experiment, SolvedMember& member) {
  const model::Instance& instance = experiment.instance();
  const Table& atoms = member.solution.points;
  Result& result = member.result;
  result.prior.rows.clear();
  result.prior.atoms.clear();
  for (int k = 0; k < instance.dimension; ++k) {
    auto& values = result.prior.atoms.emplace_back(instance.parameters[k].name, std::vector<double>()).second;
    for (Index i = 0; i < atoms.size(); ++i) values.push_back(atoms[i][k]);
  }
  for (Index i = 0; i < atoms.size(); ++i) {
    if (!experiment.is_limiting(atoms[i])) continue;
    result.notes.push_back(
        fmt::format("The condition is impossible at the atom {}, whose row is the limit from nearby.",
                    instance.describe(atoms[i], model::first_variables(instance.dimension))));
  }
}

}  // namespace

double tolerance_of(const model::Spec& spec, const Options& options) {
  return options.tolerance.value_or(spec.tolerance.value_or(1e-6));
}

ModelProblem make_problem(const Experiment& experiment, const Resolution& resolution) {
  const model::Instance& instance = experiment.instance();
  std::string identity =
      fmt::format("{}\n{} {} {}", instance.spec.text, instance.n.value_or(0),
                  experiment.dials().empty() ? 0 : resolution.fineness, fmt::join(resolution.levels, " "));
  for (const auto& [name, value] : instance.given) identity += fmt::format(" {}={}", name, value);
  return {experiment.discretize(resolution).rows, instance.domain, instance.constraints, identity};
}

SolvedMember solve_member(Runner& runner, const Experiment& experiment, double tolerance,
                          const Solution* start) {
  const auto began = std::chrono::steady_clock::now();
  const model::Instance& instance = experiment.instance();
  std::vector<double> budgets;
  for (const PointConstraint& constraint : instance.constraints) budgets.push_back(constraint.budget);
  SolvedMember member{.resolution = Resolution::for_tolerance(tolerance)};
  Result& result = member.result;
  for (Solution coarser;; start = &coarser) {
    const ModelProblem problem = make_problem(experiment, member.resolution);
    member.solution = runner.solve(problem, tolerance, start);
    member.solution.sweeps += coarser.sweeps;
    member.solution.newton_steps += coarser.newton_steps;
    result = to_result(member.solution, budgets);
    result.discretization_error = 0;
    const double allowed = std::max(tolerance * std::min(1.0, result.upper), 1e-12);
    const Resolution finer =
        experiment.dials().empty() ? member.resolution : refine(runner, experiment, allowed, member);
    if (finer.levels == member.resolution.levels || runner.stop_reason() != Stop::kConverged) {
      if (result.converged() && result.discretization_error > allowed) {
        result.stop = runner.stop_reason() == Stop::kConverged ? Stop::kDiscretization : runner.stop_reason();
      }
      if (runner.stop_reason() == Stop::kConverged) note_coarse_grids(runner, problem, instance, member);
      break;
    }
    member.resolution = finer;
    coarser = member.solution;
  }
  result.n = instance.n;
  result.given = instance.given;
  result.covers = instance.domain.is_grid() ? Covers::kGrid : Covers::kContinuum;
  for (std::size_t k = 0; k < result.constraints.size(); ++k) {
    result.constraints[k].budget *= instance.constraint_signs[k];
    result.constraints[k].mean *= instance.constraint_signs[k];
  }
  describe_atoms(experiment, member);
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
  return member;
}

Report solve_batch(Runner& runner, const model::Spec& spec, double tolerance,
                   const std::function<void(const Experiment&, SolvedMember&)>& visit) {
  Report report{.model = spec.text, .approximation = spec.approximate ? "normal" : ""};
  const std::vector<model::Setting> settings = model::batch(spec);
  // The last member is usually the largest. If it is past a limit, no time should go into the others.
  if (settings.size() > 1)
    make_problem(Experiment(spec, settings.back()), Resolution::for_tolerance(tolerance));
  std::optional<Solution> previous;
  for (const model::Setting& setting : settings) {
    const auto began = std::chrono::steady_clock::now();
    const Experiment experiment(spec, setting);
    const std::chrono::duration<double> set_up = std::chrono::steady_clock::now() - began;
    SolvedMember member = solve_member(runner, experiment, tolerance, previous ? &*previous : nullptr);
    member.result.seconds += set_up.count();
    if (visit) visit(experiment, member);
    report.results.push_back(std::move(member.result));
    previous = std::move(member.solution);
  }
  report.device = runner.device();
  return report;
}

Report solve(const Model& model, const Options& options) {
  Runner runner(options);
  return solve_batch(runner, model.spec(), tolerance_of(model.spec(), options));
}

}  // namespace pirp

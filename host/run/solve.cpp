#include "host/run/solve.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <numeric>

#include "host/run/solve_steps.hpp"
#include "pirp/model.hpp"

namespace pirp {
namespace {

using model::Experiment;
using model::Resolution;

/// Says so where a third of the prior lies on grid points that are over one standard error from the next.
void note_coarse_grids(Runner& runner, const Experiment& experiment, SolvedMember& member) {
  const model::Instance& instance = experiment.instance();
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
    std::vector<double> affinities =
        runner.channel({experiment.discretize(member.resolution).rows}, points)->affinities(pairs);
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
  constexpr double kBinomialWork = 2;
  const model::Discretized discretized = experiment.discretize(resolution);
  ModelProblem problem{discretized.rows, instance.domain, instance.constraints, identity,
                       std::max(1.0, static_cast<double>(discretized.work_per_cell) / kBinomialWork)};
  if (!resolution.anchors.empty()) {
    problem.domain.axes[0].values = resolution.anchors;
    problem.identity += fmt::format(" at {}", fmt::join(resolution.anchors, " "));
  }
  return problem;
}

SolvedMember solve_member(Runner& runner, const Experiment& experiment, double tolerance,
                          const Solution* start) {
  const auto began = std::chrono::steady_clock::now();
  const model::Instance& instance = experiment.instance();
  std::vector<double> budgets;
  for (const PointConstraint& constraint : instance.constraints) budgets.push_back(constraint.budget);
  SolvedMember member{.resolution = Resolution::for_tolerance(tolerance)};
  Result& result = member.result;
  (experiment.jumps().empty() ? solve_levels : solve_jumps)(runner, experiment, tolerance, start, member);
  const Result remarks = std::exchange(result, to_result(member.solution, budgets));
  result.discretization_error = remarks.discretization_error;
  if (!remarks.notes.empty()) result.notes = remarks.notes;
  if (runner.stop_reason() == Stop::kConverged) note_coarse_grids(runner, experiment, member);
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
    if (const auto note = runner.take_note()) member.result.notes.push_back(*note);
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

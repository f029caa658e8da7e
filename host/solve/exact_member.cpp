// A member on exact columns, with the notes that its result needs.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "host/discretize/model_rows.hpp"
#include "host/solve/steps.hpp"

namespace pirp {
namespace {

using model::Experiment;
using model::Resolution;

/// How many standard errors lie between neighbours on a parameter's grid, where the prior's weight is. It is
/// the figure that a third of the prior exceeds. 0 if no atom has a neighbour.
double grid_step(const SolvedMember& member, const Experiment& experiment, int parameter,
                 const RunContext& context) {
  constexpr int kQuantiles = 16;             // Of the prior, which stand for it.
  constexpr double kLeastAffinity = 1e-300;  // Keeps the figure finite where rows do not overlap.
  const model::Instance& instance = experiment.instance();
  const Solution& solution = member.solution;
  const std::vector<double>& grid = instance.parameters[parameter].values;
  std::vector<double> cumulative(solution.weights.size());
  std::partial_sum(solution.weights.begin(), solution.weights.end(), cumulative.begin());

  Table points{instance.dimension};
  std::vector<std::pair<Index, Index>> pairs;
  for (int quantile = 0; quantile < kQuantiles; ++quantile) {
    const Index atom =
        std::ranges::lower_bound(cumulative, (quantile + 0.5) / kQuantiles) - cumulative.begin();
    Point beside = to_point(solution.points[atom]);
    const auto above = std::ranges::upper_bound(grid, beside[parameter]);
    beside[parameter] = above == grid.end() ? above[-2] : *above;
    if (!instance.domain.contains(beside)) continue;
    pairs.emplace_back(points.size(), points.size() + 1);
    points.push_back(solution.points[atom]);
    points.push_back(beside);
  }
  if (pairs.empty()) return 0;
  std::vector<double> affinities =
      model::ModelRows(context, experiment.discretize(member.resolution)).on_host(points)->affinities(pairs);
  std::ranges::sort(affinities);
  return standard_errors(std::max(affinities[affinities.size() / 3], kLeastAffinity));
}

void note_coarse_grids(const Experiment& experiment, const RunContext& context, SolvedMember& member) {
  const model::Instance& instance = experiment.instance();
  for (int k = 0; k < instance.dimension; ++k) {
    const model::FreeParameter& parameter = instance.parameters[k];
    if (!parameter.is_range || parameter.values.empty()) continue;
    const double step = grid_step(member, experiment, k, context);
    if (step <= 1) continue;
    member.result.notes.push_back(
        fmt::format("The grid of {} is too coarse: its points are about {:.2g} standard errors apart, so the "
                    "capacity over the whole range may be much higher. Raise points, or leave it out.",
                    parameter.name, step));
  }
}

void note_limiting_atoms(const Experiment& experiment, SolvedMember& member) {
  const Table& atoms = member.solution.points;
  for (Index i = 0; i < atoms.size(); ++i) {
    if (!experiment.is_limiting(atoms[i])) continue;
    member.result.notes.push_back(
        fmt::format("The condition is impossible at the atom {}, whose row is the limit from nearby.",
                    experiment.instance().describe(atoms[i])));
  }
}

Result result_of(const Attempt& attempt, const model::Instance& instance) {
  Result result = member_result(attempt.solution, instance);
  result.covers = covers_of(instance);
  result.discretization_error = attempt.discretization_error;
  if (!attempt.why_stalled.empty()) result.notes = {attempt.why_stalled};
  if (!attempt.solution.is_scanned && result.stop == Stop::kStalled) {
    result.notes = {
        "The ranges hold more detail than a scan can cover in this memory, so the upper bound is only that "
        "of the outputs. Narrow them, or give them points."};
  }
  return result;
}

}  // namespace

SolvedMember solve_exactly(const Experiment& experiment, const Goal& goal, const RunContext& context,
                           const Solution* start) {
  const Stopwatch clock;
  const Attempt first{.resolution = Resolution::for_tolerance(goal.tolerance)};
  Attempt solved = experiment.jumps().empty() ? solve_and_refine(experiment, goal, context, first, start)
                                              : solve_with_jumps(experiment, goal, context, first);
  SolvedMember member{result_of(solved, experiment.instance()), std::move(solved.solution),
                      solved.resolution};
  try {
    if (!context.stopped()) note_coarse_grids(experiment, context, member);
  } catch (const Stopped&) {
    // The result is worth more than the note.
  }
  note_limiting_atoms(experiment, member);
  member.result.seconds = clock.seconds();
  return member;
}

}  // namespace pirp

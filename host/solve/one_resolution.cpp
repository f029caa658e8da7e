// Hands a discretised model to the solver for a grid, or to the one for a continuum.
#include <fmt/format.h>

#include "host/discretize/model_rows.hpp"
#include "host/solve/steps.hpp"
#include "solvers/continuum.hpp"
#include "solvers/points.hpp"
#include "solvers/resume.hpp"

namespace pirp {
namespace {

/// Stored checkpoints depend on this text.
std::uint64_t digest_at(const model::Experiment& experiment, const model::Resolution& resolution) {
  const double fineness = experiment.discretized_variables().empty() ? 0 : resolution.fineness;
  return digest_of(
      experiment.instance(), fmt::format("{} {}", fineness, fmt::join(resolution.levels, " ")),
      resolution.anchors.empty() ? "" : fmt::format(" at {}", fmt::join(resolution.anchors, " ")));
}

Solution solve_on_grid(const Domain& grid, model::ModelRows& rows,
                       std::span<const PointConstraint> constraints, const Goal& goal,
                       const RunContext& context, const Solution* start) {
  const Table points = grid.grid_points();
  if (points.size() == 0) throw InputError("`where` leaves no point of the grid");
  const std::unique_ptr<Channel> channel = rows.for_sweeps(points, goal.method);
  if (context.on_channel) context.on_channel(*channel);
  return solve_points(points, *channel, constraints, goal, context, start);
}

Solution solve_on_ranges(const model::Experiment& experiment, model::ModelRows& rows, const Goal& goal,
                         const RunContext& context, const Solution* start) {
  const Families families{
      [&](const Table& points) { return rows.on_host(points); },
      [&](const Table& points) { return rows.for_sweeps(points, goal.method, RowsUse::kScan); }};
  const std::optional<model::SoleArgument>& argument = experiment.sole_argument();
  std::optional<Solution> reduced =
      argument ? solve_through(*argument, families, goal, context, start) : std::nullopt;
  Solution atoms = reduced ? std::move(*reduced)
                           : solve_continuum(experiment.partitioned_domain(context), families,
                                             experiment.instance().constraints, goal, context, start);
  try {
    if (context.on_channel) context.on_channel(*rows.on_host(atoms.points));
  } catch (const Stopped& stopped) {
    atoms.verdict = stopped.reason;
  }
  return atoms;
}

}  // namespace

Solution solve_at(const model::Experiment& experiment, const model::Resolution& resolution, const Goal& goal,
                  const RunContext& context, const Solution* start) {
  const model::Instance& instance = experiment.instance();
  model::ModelRows rows(context, experiment.discretize(resolution));
  Domain domain = instance.domain;
  if (!resolution.anchors.empty()) domain.axes[0].values = resolution.anchors;

  Solution found;
  const auto digest = [&] { return digest_at(experiment, resolution); };
  solve_resumably(context, digest, start, [&](const RunContext& keeping, const Solution* from) {
    found = domain.is_grid() ? solve_on_grid(domain, rows, instance.constraints, goal, keeping, from)
                             : solve_on_ranges(experiment, rows, goal, keeping, from);
  });
  if (context.checkpoint != nullptr) context.checkpoint->flush();
  return found;
}

}  // namespace pirp

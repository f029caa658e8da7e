// Where exact columns are possible, but would take far longer than a search. That happens with several
// outputs, whose columns multiply, or several ranges, whose scan does.
#include <algorithm>

#include "common/backend_pool.hpp"
#include "host/solve/steps.hpp"
#include "solvers/continuum/mesh.hpp"

namespace pirp {

bool is_affordable(const model::Experiment& experiment, double tolerance, const RunContext& context) {
  // The rows that a solve builds, by the number of ranges.
  constexpr std::array<double, continuum::kMostRanges + 1> kRows = {1, 2e3, 2e4, 1e5, 3e5, 1e6, 3e6};
  // In operations on cells: about half a minute on one core.
  constexpr double kMostWork = 1.5e10;
  constexpr std::size_t kSeveralOutputs = 3, kSeveralRanges = 4;

  const model::Instance& instance = experiment.instance();
  const std::size_t ranges = experiment.sole_argument() ? 1 : instance.domain.free_axes().size();
  if (ranges > continuum::kMostRanges) return false;
  const model::Discretized discretized = experiment.discretize(model::Resolution::for_tolerance(tolerance));
  const auto outputs = std::ranges::count_if(experiment.joint().outputs, [](const model::Output& output) {
    return output.role != model::Role::kFixed;
  });
  if (static_cast<std::size_t>(outputs) < kSeveralOutputs && ranges < kSeveralRanges) return true;

  double work = kRows[ranges] * static_cast<double>(discretized.work_per_cell);
  for (const Axis& axis : instance.domain.axes)
    work *= static_cast<double>(larger<std::size_t>(1, axis.values.size()));
  if (work * static_cast<double>(discretized.columns) <= kMostWork) return true;
  const Table spread = instance.spread(3);
  const Table one{spread.width, to_point(spread[spread.size() / 2])};
  const double cells = static_cast<double>(discretized.rows(context.backends->host(), one)->shape().cells);
  return work * cells <= kMostWork;
}

}  // namespace pirp

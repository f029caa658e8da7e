#include "host/run/runner.hpp"

#include "common/runs.hpp"
#include "host/run/job.hpp"
#include "pirp/error.hpp"
#include "solvers/continuum.hpp"
#include "solvers/points.hpp"

namespace pirp {
namespace {

Table some_points(const Table& points, std::span<const Index> rows) {
  Table some{points.width};
  some.values.reserve(rows.size() * points.width);
  for (Index row : rows) some.push_back(points[row]);
  return some;
}

/// A problem's rows at any points, on the host or wherever sweeps over them are fastest.
class ModelRows {
 public:
  ModelRows(Job& job, const ModelProblem& problem) : job_(job), problem_(problem) {}

  std::unique_ptr<Channel> on_host(const Table& points) { return job_.open(source(points)); }

  std::unique_ptr<Channel> for_sweeps(const Table& points) {
    const RowSource rows = source(points);
    const Workload workload{.cells = cells_per_row_ * points.size(),
                            .method = job_.options.method,
                            .work_per_cell = problem_.work_per_cell};
    return job_.open(rows, job_.backends.card_for(workload));
  }

 private:
  /// It keeps what it needs to build the rows again.
  RowSource source(const Table& points) {
    // A scan's size shows only as it is refined, so the rows are sized again whenever their number doubles.
    if (points.size() > 2 * sized_for_) size_rows(points);
    const auto load = [rows = problem_.rows, all = std::make_shared<Table>(points)](
                          Backend& backend, std::span<const Index> list) {
      return rows(backend, some_points(*all, list));
    };
    return {points.size(), load, most_row_bytes_};
  }

  void size_rows(const Table& points) {
    const Index count = sized_for_ = points.size();
    const std::vector<Index> sample{count / 6, count / 2, 5 * count / 6};
    const Shape shape = problem_.rows(*job_.backends.host(), some_points(points, sample))->shape();
    most_row_bytes_ = static_cast<double>(shape.columns + 1) * (sizeof(double) + sizeof(Run));
    cells_per_row_ = shape.cells / std::ssize(sample);
  }

  Job& job_;
  const ModelProblem& problem_;
  Index sized_for_ = 0, cells_per_row_ = 0;
  double most_row_bytes_ = 0;
};

Solution solve_problem(Job& job, const ModelProblem& problem, const Goal& goal, const Control& control,
                       const Solution* start) {
  ModelRows rows(job, problem);
  if (problem.domain.is_grid()) {
    const Table points = problem.domain.grid_points();
    if (points.size() == 0) throw InputError("`where` leaves no point of the grid");
    const std::unique_ptr<Channel> channel = rows.for_sweeps(points);
    job.save(*channel);
    return solve_points(points, *channel, problem.constraints, goal, control, start);
  }
  const Families families{[&](const Table& points) { return rows.on_host(points); },
                          [&](const Table& points) { return rows.for_sweeps(points); }};
  Solution atoms = solve_continuum(problem.domain, families, problem.constraints, goal, control, start);
  if (!job.options.save_channel.empty()) job.save(*rows.on_host(atoms.points));
  return atoms;
}

}  // namespace

struct Runner::State : Job {
  using Job::Job;
};

Runner::Runner(const Options& options) : state_(std::make_unique<State>(options)) {}
Runner::~Runner() = default;

std::unique_ptr<Channel> Runner::channel(const ModelProblem& problem, const Table& points) {
  return ModelRows(*state_, problem).on_host(points);
}

std::unique_ptr<Channel> Runner::channel_for_sweeps(const ModelProblem& problem, const Table& points) {
  return ModelRows(*state_, problem).for_sweeps(points);
}

Solution Runner::solve(const ModelProblem& problem, double tolerance, const Solution* start) {
  Job& job = *state_;
  const Goal goal{tolerance, job.options.method};
  const auto identity = [&] { return Digest().add<char>(problem.identity).value(); };
  Solution found;
  job.run(identity, start, [&](const Control& control, const Solution* from) {
    found = solve_problem(job, problem, goal, control, from);
  });
  job.flush_checkpoint();
  return found;
}

Stop Runner::stop_reason() { return state_->control.stop_reason(); }

std::string Runner::device() const { return state_->backends.device(); }

std::optional<std::string> Runner::take_note() { return state_->backends.take_note(); }

Result to_result(const Solution& solution, const std::vector<double>& budgets) {
  Result result{.lower = solution.lower,
                .upper = solution.upper,
                .stop = solution.stop,
                .sweeps = solution.sweeps,
                .newton_steps = solution.newton_steps,
                .prior = {.weights = solution.weights}};
  for (std::size_t c = 0; c < budgets.size(); ++c) {
    result.constraints.push_back({budgets[c], solution.mean_costs[c]});
    if (solution.multipliers[c] < kInfinity) result.constraints[c].multiplier = solution.multipliers[c];
  }
  if (solution.stop == Stop::kStalled) {
    result.notes.emplace_back(
        "the gap stopped falling before the tolerance, which is too near the rounding error");
  }
  return result;
}

}  // namespace pirp

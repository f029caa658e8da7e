#include "host/run/runner.hpp"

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

/// A problem's rows on one back end.
class Source {
 public:
  /// Sizes the problem from a few of its rows, to choose the back end.
  Source(Job& job, const ModelProblem& problem, const Table& points) : job_(job), rows_(problem.rows) {
    const Index count = points.size();
    backend_ = job.backend({});
    const std::vector<Index> sample{count / 6, count / 2, 5 * count / 6};
    const Shape shape = rows_(*backend_, some_points(points, sample))->shape();
    most_row_bytes_ = static_cast<double>(shape.columns + 1) * (sizeof(double) + 24);
    backend_ = job.backend({.cells = shape.cells / 3 * count, .method = job.options.method});
  }

  /// The channel keeps what it needs to build its rows again.
  std::unique_ptr<Channel> operator()(const Table& points) const {
    const RowLoader load = [rows = rows_, backend = backend_,
                            all = std::make_shared<Table>(points)](std::span<const Index> list) {
      return rows(*backend, some_points(*all, list));
    };
    return job_.open(*backend_, points.size(), load, most_row_bytes_ * static_cast<double>(points.size()));
  }

 private:
  Job& job_;
  decltype(ModelProblem::rows) rows_;
  std::shared_ptr<Backend> backend_;
  double most_row_bytes_ = 0;
};

}  // namespace

struct Runner::State : Job {
  using Job::Job;
};

Runner::Runner(const Options& options) : state_(std::make_unique<State>(options)) {}
Runner::~Runner() = default;

std::unique_ptr<Channel> Runner::channel(const ModelProblem& problem, const Table& points) {
  return Source(*state_, problem, points)(points);
}

Solution Runner::solve(const ModelProblem& problem, double tolerance, const Solution* start) {
  Job& job = *state_;
  const Goal goal{tolerance, job.options.method};
  const auto identity = [&] { return Digest().add<char>(problem.identity).value(); };
  Solution found = job.resumed(identity, start, [&](const Control& control, const Solution* from) {
    if (problem.domain.is_grid()) {
      const Table points = problem.domain.grid_points();
      if (points.size() == 0) throw InputError("`where` leaves no point of the grid");
      const std::unique_ptr<Channel> rows = channel(problem, points);
      job.save(*rows);
      return solve_points(points, *rows, problem.constraints, goal, control, from);
    }
    // The scan's size shows only as it is refined, so the back end is chosen again whenever it doubles.
    std::optional<Source> source;
    Index sized_for = 0;
    const Family family = [&](const Table& points) {
      if (points.size() > 2 * sized_for) {
        source.emplace(job, problem, points);
        sized_for = points.size();
      }
      return (*source)(points);
    };
    Solution atoms = solve_continuum(problem.domain, family, problem.constraints, goal, control, from);
    if (!job.options.save_channel.empty()) job.save(*family(atoms.points));
    return atoms;
  });
  job.flush_checkpoint();
  return found;
}

Stop Runner::stop_reason() { return state_->control.stop_reason(); }

std::string Runner::device() const { return state_->device(); }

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

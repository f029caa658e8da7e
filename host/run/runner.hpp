// What the problems of one command share: the clock, the back end, the memory limit and the checkpoint.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "solvers/problem.hpp"

namespace pirp {

/// A model at one n and one discretisation of its outputs.
struct ModelProblem {
  /// Builds rows on the given back end. A point where the law is invalid is an InputError.
  std::function<std::unique_ptr<Channel>(Backend&, const Table& points)> rows;
  Domain domain;
  std::vector<PointConstraint> constraints;
  std::string identity;      ///< Differs between any two problems, so that a checkpoint knows its own.
  double work_per_cell = 1;  ///< As in Workload.
};

class Runner {
 public:
  /// Throws InputError if the options are invalid, or ask for a device that is not there.
  explicit Runner(const Options& options);
  ~Runner();

  /// `start` may be the solution of a nearby problem: another n, budget or discretisation.
  Solution solve(const ModelProblem& problem, double tolerance, const Solution* start = nullptr);
  /// The problem's rows at these points, on the host, rebuilt tile by tile if they do not fit in memory.
  std::unique_ptr<Channel> channel(const ModelProblem& problem, const Table& points);

  /// The same, wherever a solve would put them. It is for timing: no audit stands behind its numbers.
  std::unique_ptr<Channel> channel_for_sweeps(const ModelProblem& problem, const Table& points);

  /// Why work should end now, or kConverged if it need not.
  Stop stop_reason();
  /// The back end that did the work.
  [[nodiscard]] std::string device() const;
  /// Why the card was given up, once.
  [[nodiscard]] std::optional<std::string> take_note();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Fills in the bounds, the counts, the weights and the constraints.
Result to_result(const Solution& solution, const std::vector<double>& budgets);

}  // namespace pirp

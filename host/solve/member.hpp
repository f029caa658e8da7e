// The finite-n prior of one member of a model's batch: on exact columns, refined to the tolerance, or else by
// a search on sampled ones.
#pragma once

#include "host/discretize/error_estimator.hpp"
#include "solvers/search.hpp"

namespace pirp {

/// A model's cells come from logarithms of large numbers, so no error below this can be told from rounding.
inline constexpr double kModelRounding = 1e-12;

struct SolvedMember {
  Result result;
  Solution solution;
  model::Resolution resolution;  ///< Of the channel that the bounds belong to, if its columns are exact.
};

/// The options' method, and their tolerance, or else the model's, or else the default.
Goal goal_of(const model::Spec& spec, const Options& options, double usual_tolerance = Goal{}.tolerance);

/// A member with the columns that it will be solved on.
class Member {
 public:
  /// Keeps references to the spec, the options and the context. Throws InputError.
  Member(const model::Spec& spec, const model::Setting& setting, const Options& options,
         const RunContext& context);

  [[nodiscard]] const model::Instance& instance() const {
    return sampled_ ? *instance_ : experiment_->instance();
  }
  /// One of these is null.
  [[nodiscard]] const model::Experiment* experiment() const { return sampled_ ? nullptr : experiment_.get(); }
  [[nodiscard]] search::SampledModel* sampled() const { return sampled_.get(); }
  [[nodiscard]] Goal goal() const;
  [[nodiscard]] Covers covers() const;

  /// `start` may be the solution of a nearby member. Throws Stopped if the run ends before it has any bounds.
  SolvedMember solve(const Solution* start = nullptr);

 private:
  void sample();
  /// The same, if the model can be simulated and searched well.
  bool try_sampling();

  const model::Spec& spec_;
  model::Setting setting_;
  const Options& options_;
  const RunContext& context_;
  std::unique_ptr<model::Experiment> experiment_;
  std::unique_ptr<model::Instance> instance_;
  std::unique_ptr<search::SampledModel> sampled_;
};

/// Each variable with more than its share of the allowed error goes one level finer. Nothing if none has, or
/// if that cannot bring the error within what is allowed.
std::optional<model::Resolution> one_level_finer(
    const model::Resolution& resolution,
    std::span<const model::DiscretizationErrorEstimator::Estimate> estimates, double allowed);

/// As Member::solve(), on exact columns.
SolvedMember solve_exactly(const model::Experiment& experiment, const Goal& goal, const RunContext& context,
                           const Solution* start = nullptr);

/// Solves these members in order, each from the one before, and shows each to `visit`, which may
/// add to its result.
std::vector<Result> solve_batch(const model::Spec& spec, std::span<const model::Setting> settings,
                                const Options& options, const RunContext& context,
                                const std::function<void(const Member&, SolvedMember&)>& visit);

}  // namespace pirp

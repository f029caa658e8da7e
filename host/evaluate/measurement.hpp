// The information of a prior, and R at some points: by quadrature on a model's channel, or by simulation.
#pragma once

#include "host/discretize/experiment.hpp"
#include "host/evaluate/simulation.hpp"

namespace pirp::evaluation {

struct Measurement {
  Estimate information;
  std::vector<Estimate> scores;
  bool simulated = false;
  double error = 0;  ///< Of the nodes, over the prior and the outputs.

  // Of quadrature alone.
  Point counts;  ///< Of the prior's rule.
  model::Resolution resolution;

  /// From HostChannel::scores_and_information().
  static Measurement of(std::span<const double> values, double error, const model::Resolution& resolution);
};

inline constexpr const char* kQuadratureTooLong = "its quadrature would take too long";

/// Refines the prior's rule and the channel until the error is within the tolerance, or some ten seconds of
/// work are spent. Throws NotComputable if that does not even give an estimate of the error.
Measurement measure_by_quadrature(const model::Experiment& experiment, const AnyPrior& prior, const Table& at,
                                  double tolerance, const RunContext& context);

/// Whether T is a whole sample that has no statistic to put on nodes.
bool needs_simulation(const model::Instance& instance);

Measurement measure_by_simulation(const model::Instance& instance, const AnyPrior& prior, const Table& at,
                                  const Simulator& simulator);

/// For any model that a search takes. The tolerance is as for that.
Measurement measure_on_samples(search::SampledModel& model, const AnyPrior& prior, const Table& at,
                               double tolerance, const Simulator& simulator);

}  // namespace pirp::evaluation

// What `limit`, `converge` and `evaluate` share.
#pragma once

#include "host/limits/information.hpp"
#include "host/limits/theory.hpp"
#include "host/run/solve.hpp"

namespace pirp {

inline constexpr const char* kStoppedBeforeLimit =
    "The run was stopped before the continuous priors were found.";

/// Throws limits::Stopped once the runner should stop.
limits::Poll poll_of(Runner& runner);

/// An experiment's channel at one resolution, on the runner's back end.
class MeteredChannel {
 public:
  MeteredChannel(Runner& runner, const model::Experiment& experiment, const model::Resolution& resolution);

  /// R at each of the points, and then the prior's information. The work is in vector operations, roughly.
  [[nodiscard]] limits::Reading read(const limits::Cubature& prior, const Table& at,
                                     const limits::Poll& poll) const;

  model::Discretized discretized;
  Family rows;
};

/// The points in the order of the parameters of interest. `flag` starts the message if the names differ.
Table points_in(const Coordinates& coordinates, const model::Instance& instance, const std::string& flag);
Coordinates coordinates_of(const Table& points, const model::Instance& instance);

/// The theory as a report shows it: at the given points, or else on a grid.
Limit describe(const limits::Theory& theory, const model::Instance& instance, const Coordinates& at);

}  // namespace pirp

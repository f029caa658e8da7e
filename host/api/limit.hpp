// What `limit`, `converge` and `evaluate` share.
#pragma once

#include "host/asymptotics/theory.hpp"
#include "host/numerics/information.hpp"
#include "host/solve/member.hpp"

namespace pirp {

inline constexpr const char* kStoppedBeforeLimit =
    "The run was stopped before the continuous priors were found.";

/// An experiment's channel at one resolution, on the host.
class MeteredChannel {
 public:
  MeteredChannel(const RunContext& context, const model::Experiment& experiment,
                 const model::Resolution& resolution);

  /// R at each of the points, and then the prior's information. The work is in vector operations, roughly.
  [[nodiscard]] limits::Reading read(const limits::Cubature& prior, const Table& at,
                                     const RunContext& context) const;

  model::Discretized discretized;
  Family rows;
};

/// One member of the batch for each set of constants.
std::vector<model::Setting> settings_apart_from_n(const model::Spec& spec);

limits::Theory continuous_priors(const model::Spec& spec, const model::Setting& setting,
                                 const RunContext& context);

/// The theory as a report shows it: at the given points, or else on a grid.
Limit describe(const limits::Theory& theory, const model::Instance& instance, const Coordinates& at);

}  // namespace pirp

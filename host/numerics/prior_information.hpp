// The information that a prior achieves on a channel whose rows are built as they are needed.
#pragma once

#include "common/backend.hpp"
#include "common/run_context.hpp"
#include "host/numerics/discrete_measure.hpp"

namespace pirp::numerics {

struct PriorInformation {
  double information = 0;
  Mixture mixture;
  Index cells = 0;  ///< How many were built.
};

/// Visits the points' rows a few at a time, so that memory stays bounded. `first` counts the rows before.
void for_each_tile(const Family& rows, const Table& points, const RunContext& context,
                   const std::function<void(Channel& tile, Index first)>& visit);

PriorInformation information_of(const DiscreteMeasure& prior, const Family& rows, const RunContext& context);

/// R at some points, under the prior that the mixture came from.
std::vector<double> scores_at(const Table& points, const Family& rows, const Mixture& mixture,
                              const RunContext& context);

}  // namespace pirp::numerics

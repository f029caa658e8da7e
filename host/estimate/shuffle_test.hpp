// The test that, within each stratum, the column does not depend on the input.
#pragma once

#include "host/estimate/count_table.hpp"
#include "host/estimate/workspace.hpp"

namespace pirp::estimate {

/// Shuffling cannot show a smaller p-value than this.
inline constexpr double kLeastShuffledP = 1e-3;

/// It is exact if the table's columns were chosen without a look at its inputs.
double p_value(const CountTable& table, const Workspace& workspace);

/// A p-value that needs no shuffling. It is small only where the dependence is overwhelming.
double p_value_bound(const CountTable& table);

}  // namespace pirp::estimate

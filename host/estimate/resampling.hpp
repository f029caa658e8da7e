#pragma once

#include "host/estimate/count_table.hpp"
#include "host/estimate/workspace.hpp"

namespace pirp::estimate {

/// For each budget, an upper 97.5% confidence limit on the capacity of the process that filled the table.
std::vector<double> resampled_upper_limits(const CountTable& table, const Workspace& workspace);

}  // namespace pirp::estimate

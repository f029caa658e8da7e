#pragma once

#include "common/data_sets.hpp"
#include "common/grace_period.hpp"

namespace pirp::cpu {

/// Keeps a reference to the grace period.
std::unique_ptr<DataSets> draw_data_sets(const DrawRequest& request, int threads, const GracePeriod& grace);

}  // namespace pirp::cpu

#pragma once

#include "common/data_sets.hpp"
#include "cuda/context.hpp"

namespace pirp::cuda {

std::unique_ptr<DataSets> draw_data_sets(std::shared_ptr<Context> context, const DrawRequest& request);

}  // namespace pirp::cuda

// A member of a model's batch, as a search sees it.
#pragma once

#include "host/model/instance.hpp"
#include "solvers/search/sampled_model.hpp"

namespace pirp::sampled {

/// Keeps a reference to the instance. Throws InputError if the model cannot be simulated.
std::unique_ptr<search::SampledModel> simulated_model(const model::Instance& instance);

}  // namespace pirp::sampled

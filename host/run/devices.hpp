// Finds the GPU back end, and decides whether a job is worth sending there.
#pragma once

#include <memory>

#include "common/backend.hpp"
#include "cuda/module.hpp"
#include "pirp/devices.hpp"
#include "pirp/options.hpp"

namespace pirp {

struct Workload {
  Index cells = 0;         ///< What a sweep visits, summed over the batch.
  Index upload_bytes = 0;  ///< What must reach the GPU. 0 for a model, whose rows are built there.
  Index problems = 1;      ///< Members of the batch.
  Method method = Method::kAuto;
};

/// Whether the GPU should finish clearly sooner than `threads` cores. `started`: CUDA is already set up.
bool gpu_pays_off(const Workload& workload, int threads, bool started);

/// Throws InputError, with the reason, if `device` is kCuda and there is no GPU to run on.
std::shared_ptr<Backend> choose_backend(Device device, int threads, const Workload& workload);

/// Throws std::runtime_error, with the reason, if there is no driver or no module.
const cuda::Module& cuda_module();

}  // namespace pirp

// What the card is. Asking does not start it.
#pragma once

#include "common/cuda_module.hpp"
#include "cuda/status.hpp"

namespace pirp::cuda {

struct Hardware {
  int index = 0;
  cudaDeviceProp properties{};
  Card rates;
};

/// The current card. Throws BackendError, with the reason, if this back end cannot run on it.
Hardware usable_hardware();

}  // namespace pirp::cuda

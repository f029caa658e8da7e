// Finds and loads the GPU back end.
#pragma once

#include "common/cuda_module.hpp"
#include "pirp/error.hpp"

namespace pirp {

/// This machine has no NVIDIA card, as opposed to one that fails.
struct NoCard : BackendError {
  using BackendError::BackendError;
};

/// The module that PIRP_CUDA_MODULE names, or else the one installed with pirp. Throws NoCard, or
/// BackendError if there is a card and the module cannot be loaded.
const cuda::Module& cuda_module();

}  // namespace pirp

#pragma once

#include "common/sum_program.hpp"
#include "cuda/context.hpp"

namespace pirp::cuda {

/// Backend::convolve, with a thread to each frequency of each law, and cuFFT to invert them.
void convolve(Context& context, const SumProgram& program, std::span<const double> masses,
              std::span<double> into);

}  // namespace pirp::cuda

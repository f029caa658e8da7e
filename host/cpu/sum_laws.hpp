#pragma once

#include <span>

#include "common/grace_period.hpp"
#include "common/sum_program.hpp"

namespace pirp::cpu {

/// Backend::convolve.
void convolve(const SumProgram& program, std::span<const double> masses, std::span<double> into, int threads,
              const GracePeriod& grace);

}  // namespace pirp::cpu

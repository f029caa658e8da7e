#pragma once

#include <span>

#include "common/noise.hpp"

namespace pirp::numerics {

/// Joe and Kuo's direction numbers, as NoiseStream takes them.
std::span<const std::uint32_t> sobol_directions();

/// One coordinate of one point of a scrambled Sobol sequence.
inline double sobol_uniform(std::uint64_t seed, Index point, int dimension) {
  const NoiseStream stream(sobol_directions().data(), seed, dimension);
  return stream.uniform(stream.digits(static_cast<std::uint32_t>(point)));
}

}  // namespace pirp::numerics

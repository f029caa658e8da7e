// Sobol's points, with Owen's nested scrambling by the hash of Laine and Karras (Burley 2020). Any point can
// be made alone, so the result does not depend on how the work is divided.
#pragma once

#include <cstdint>

#include "common/portable.hpp"

namespace pirp {

inline constexpr int kSobolBits = 32;
/// Beyond so many coordinates, the numbers are pseudo-random.
inline constexpr int kSobolDimensions = 1024;

/// The finaliser of SplitMix64.
PIRP_HD inline std::uint64_t mixed_bits(std::uint64_t x) {
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

/// A seed that is unrelated to its parent, and to its parent's other children.
PIRP_HD inline std::uint64_t child_seed(std::uint64_t parent, std::uint64_t child) {
  return mixed_bits(mixed_bits(parent + 0x9e3779b97f4a7c15) + child);
}

PIRP_HD inline std::uint32_t reversed_bits(std::uint32_t x) {
  x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
  x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
  x = (x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f);
  x = (x & 0x00ff00ff) << 8 | (x >> 8 & 0x00ff00ff);
  return x << 16 | x >> 16;
}

/// One coordinate of one scrambling.
struct NoiseStream {
  const std::uint32_t* directions;  ///< Their bits are reversed. Null for pseudo-random numbers.
  std::uint64_t seed;

  /// `table` has kSobolBits directions for each dimension.
  PIRP_HD NoiseStream(const std::uint32_t* table, std::uint64_t of_source, int dimension)
      : directions(dimension < kSobolDimensions ? table + Index{dimension} * kSobolBits : nullptr),
        seed(child_seed(of_source, dimension)) {}

  /// Of a point before it is scrambled, with the first binary digit lowest.
  [[nodiscard]] PIRP_HD std::uint32_t digits(std::uint32_t point) const {
    if (directions == nullptr) return static_cast<std::uint32_t>(mixed_bits(seed + point));
    std::uint32_t sum = 0;
    for (int bit = 0; point != 0; ++bit, point >>= 1) sum ^= (point & 1) * directions[bit];
    return sum;
  }

  /// In the open unit interval. Each step lets a digit change only those after it.
  [[nodiscard]] PIRP_HD double uniform(std::uint32_t x) const {
    const auto low = static_cast<std::uint32_t>(seed), high = static_cast<std::uint32_t>(seed >> 32);
    x ^= x * 0x3d20adea;
    x = (x + low) * (high | 1);
    x ^= x * 0x05526c56;
    x ^= x * 0x53a22864;
    // Signed numbers convert in one instruction on every processor.
    return (static_cast<std::int32_t>(reversed_bits(x) ^ 0x80000000) + 0.5) * 0x1p-32 + 0.5;
  }
};

}  // namespace pirp

#include "host/numerics/sobol.hpp"

#include <boost/random/sobol.hpp>
#include <vector>

namespace pirp::numerics {

std::span<const std::uint32_t> sobol_directions() {
  static const std::vector<std::uint32_t> kDirections = [] {
    std::vector<std::uint32_t> all(Index{kSobolDimensions} * kSobolBits);
    boost::random::sobol_engine<std::uint32_t, kSobolBits> engine(kSobolDimensions);
    for (int bit = 0; bit < kSobolBits; ++bit) {
      // The engine starts from point 1, in Gray's order, where point 2^(bit + 1) - 1 is one direction alone.
      engine.seed(static_cast<std::uint32_t>((std::uint64_t{2} << bit) - 2));
      for (Index dimension = 0; dimension < kSobolDimensions; ++dimension)
        all[dimension * kSobolBits + bit] = reversed_bits(engine());
    }
    return all;
  }();
  return kDirections;
}

}  // namespace pirp::numerics

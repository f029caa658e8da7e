#pragma once

#include <cmath>
#include <cstdint>

#include "pirp/matrix.hpp"

#ifdef __CUDACC__
#define PIRP_HD __host__ __device__
#else
#define PIRP_HD
#endif

namespace pirp {

inline constexpr double kInfinity = HUGE_VAL;
inline constexpr double kEpsilon = 0x1p-52;

// Unlike fmax and fmin, these compile to one instruction on the host.
template <class T>
PIRP_HD T larger(T a, T b) {
  return a < b ? b : a;
}
template <class T>
PIRP_HD T smaller(T a, T b) {
  return b < a ? b : a;
}

}  // namespace pirp

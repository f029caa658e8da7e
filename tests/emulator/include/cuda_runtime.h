// Stands in for what nvcc adds to C++, on top of the toolkit's own declarations.
#pragma once

#include <cuda_runtime_api.h>

#include <bit>
#include <cmath>

#include "tests/emulator/emulator.hpp"

#undef __global__
#undef __device__
#undef __shared__
#undef __grid_constant__
#undef __launch_bounds__
#define __global__
#define __device__
#define __shared__ static  // So blocks that run by turns may use dynamic shared memory only.
#define __grid_constant__
#define __launch_bounds__(...)

#pragma GCC visibility push(default)
inline dim3 threadIdx, blockIdx, blockDim, gridDim;
#pragma GCC visibility pop

inline void* dynamic_shared() { return emulator::shared_memory(); }
inline void __syncthreads(int site = __builtin_LINE()) { emulator::wait_for_block(site); }
inline void __syncwarp(int site = __builtin_LINE()) { emulator::wait_for_warp(site); }
inline void __nanosleep(unsigned) { emulator::give_way(); }
inline double __shfl_xor_sync(unsigned mask, double value, int lane_mask, int site = __builtin_LINE()) {
  if (mask != ~0U) emulator::fail("a shuffle must take the whole warp");
  return emulator::exchange(value, lane_mask, site);
}
inline void sincospi(double x, double* sine, double* cosine) {
  sincos(M_PI * std::remainder(x, 2), sine, cosine);
}
inline long long __double_as_longlong(double value) { return std::bit_cast<long long>(value); }
inline double __longlong_as_double(long long bits) { return std::bit_cast<double>(bits); }

namespace emulator {
cudaError_t launch(const cudaLaunchConfig_t& config, const void* kernel, std::function<void()> call);
}

template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               const Arguments&... arguments) {
  return emulator::launch(*config, reinterpret_cast<const void*>(kernel), [=] { kernel(arguments...); });
}

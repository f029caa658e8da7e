// What the back end asks of cuFFT, written from its manual as a plain sum over frequencies.
#include <cufft.h>

#include <algorithm>
#include <complex>
#include <cstdint>
#include <map>
#include <numbers>
#include <vector>

#include "tests/emulator/parts.hpp"

namespace {

using Complex = std::complex<double>;

struct Plan {
  std::vector<int> sizes;
  long batch;
  cudaStream_t stream = nullptr;
};

std::map<cufftHandle, Plan> plans;

/// Inverts along one axis, which may hold only the first `stored` frequencies of a real signal.
std::vector<Complex> invert(const std::vector<Complex>& in, long size, long stored, long stride) {
  std::vector<Complex> out(in.size() / stored * size), roots;
  for (long k = 0; k < size; ++k)
    roots.push_back(
        std::polar(1.0, 2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(size)));
  for (long i = 0; i < std::ssize(out); ++i) {
    const Complex* line = &in[i / (stride * size) * stride * stored + i % stride];
    for (long k = 0; k < size; ++k) {
      out[i] += (k < stored ? line[k * stride] : std::conj(line[(size - k) * stride])) *
                roots[i / stride % size * k % size];
    }
  }
  return out;
}

/// Where the last index is 0 or half its size, both X[k] and X[-k] are stored, and cuFFT's result is
/// undefined unless they are conjugates.
void require_hermitian(const std::vector<Complex>& values, const std::vector<int>& sizes) {
  const long last = sizes.back(), half = last / 2 + 1;
  double largest = 0;
  for (const Complex& value : values) largest = std::max(largest, std::abs(value));
  for (long i = 0; i < std::ssize(values); ++i) {
    if (i % half != 0 && 2 * (i % half) != last) continue;
    long mirror = i, stride = half;
    for (auto size = sizes.rbegin() + 1; size != sizes.rend(); stride *= *size++) {
      const long index = i / stride % *size;
      mirror += ((*size - index) % *size - index) * stride;
    }
    if (std::abs(values[i] - std::conj(values[mirror])) > 1e-15 * largest)
      emulator::fail("a complex-to-real transform was given a spectrum that is not Hermitian");
  }
}

}  // namespace

cufftResult cufftPlanMany(cufftHandle* plan, int rank, int* sizes, int* input_layout, int, int,
                          int* output_layout, int, int, cufftType type, int batch) {
  if (emulator::call_fails()) return CUFFT_INTERNAL_ERROR;
  if (input_layout != nullptr || output_layout != nullptr || type != CUFFT_Z2D) return CUFFT_NOT_SUPPORTED;
  if (rank < 1 || rank > 3 || batch < 1) return CUFFT_INVALID_SIZE;
  *plan = plans.empty() ? 1 : plans.rbegin()->first + 1;
  plans[*plan] = {{sizes, sizes + rank}, batch};
  return CUFFT_SUCCESS;
}

cufftResult cufftDestroy(cufftHandle plan) {
  return plans.erase(plan) == 1 ? CUFFT_SUCCESS : CUFFT_INVALID_PLAN;
}
cufftResult cufftSetStream(cufftHandle plan, cudaStream_t stream) {
  if (!plans.contains(plan)) return CUFFT_INVALID_PLAN;
  plans[plan].stream = stream;
  return CUFFT_SUCCESS;
}

cufftResult cufftExecZ2D(cufftHandle plan, cufftDoubleComplex* input, double* output) {
  if (emulator::call_fails()) return CUFFT_EXEC_FAILED;
  if ((reinterpret_cast<std::uintptr_t>(input) | reinterpret_cast<std::uintptr_t>(output)) % sizeof(*input) !=
      0)
    return CUFFT_INVALID_VALUE;
  const auto& [sizes, batch, stream] = plans.at(plan);
  emulator::catch_up(stream);
  const long last = sizes.back(), half = last / 2 + 1;
  long lines = batch;
  for (std::size_t axis = 0; axis + 1 < sizes.size(); ++axis) lines *= sizes[axis];
  emulator::require_device(input, lines * half * sizeof(*input));
  emulator::require_device(output, lines * last * sizeof(*output));
  const emulator::DeviceAccess access;
  std::vector<Complex> values;
  for (long i = 0; i < lines * half; ++i) values.emplace_back(input[i].x, input[i].y);
  require_hermitian(values, sizes);
  std::fill_n(input, lines * half, cufftDoubleComplex{NAN, NAN});  // The real one overwrites its input.
  long stride = half;
  for (auto size = sizes.rbegin() + 1; size != sizes.rend(); stride *= *size++)
    values = invert(values, *size, *size, stride);
  values = invert(values, last, half, 1);
  for (long i = 0; i < lines * last; ++i) output[i] = values[i].real();
  return CUFFT_SUCCESS;
}

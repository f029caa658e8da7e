#include "cuda/card.hpp"

#include <cstdlib>

namespace pirp::cuda {
namespace {

double attribute(cudaDeviceAttr which, int index) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, index));
  return value;
}

Card peak_rates(const cudaDeviceProp& device, int index) {
  // A card that shares the host's memory may report no clock or bus. It then counts as a very modest one.
  constexpr double kLeastBytesPerSecond = 5e10, kLeastFlopPerSecond = 1e6;
  const double float_lanes = device.major == 8 && device.minor == 0 ? 64 : 128;
  const double double_lanes =
      float_lanes / larger(1.0, attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio, index));
  const double clock_hertz = 1e3 * attribute(cudaDevAttrClockRate, index);
  const double memory_hertz = 1e3 * attribute(cudaDevAttrMemoryClockRate, index);
  const double bus_bytes = attribute(cudaDevAttrGlobalMemoryBusWidth, index) / 8;
  // Memory moves data twice in a cycle, and a fused multiply-add is two flop.
  return {static_cast<Index>(device.totalGlobalMem),
          larger(kLeastBytesPerSecond, 2 * memory_hertz * bus_bytes),
          larger(kLeastFlopPerSecond, 2 * double_lanes * device.multiProcessorCount * clock_hertz)};
}

}  // namespace

Hardware usable_hardware() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver)
    throw BackendError("the NVIDIA driver is too old for CUDA " + std::to_string(CUDART_VERSION / 1000));
  check(status);

  if (const char* wanted = std::getenv("PIRP_CUDA_DEVICE"); wanted != nullptr && count > 0)
    check(cudaSetDevice(static_cast<int>(std::strtoul(wanted, nullptr, 10) % count)));

  Hardware found;
  check(cudaGetDevice(&found.index));
  check(cudaGetDeviceProperties(&found.properties, found.index));
  const std::string name = found.properties.name;
  if (found.properties.major < 8) throw BackendError(name + " is too old: compute capability 8.0 is needed");
  if (found.properties.memoryPoolsSupported == 0)
    throw BackendError(name + " has no memory pools under this driver");
  found.rates = peak_rates(found.properties, found.index);
  return found;
}

}  // namespace pirp::cuda

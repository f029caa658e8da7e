#include "cuda/context.hpp"

#include <omp.h>

#include <cstdlib>
#include <sstream>
#include <stdexcept>
#include <string>

namespace pirp::cuda {
namespace {

SweepSettings sweep_settings() {
  SweepSettings settings;
  const char* text = std::getenv("PIRP_CUDA_SWEEP");
  if (text == nullptr || *text == '\0') return settings;
  auto& [threads, pairs, stages, blocks] = settings;
  char comma = 0;
  std::istringstream fields(text);
  fields >> threads >> comma >> pairs >> comma >> stages >> comma >> blocks;
  if (fields.fail() || !fields.eof() ||
      threads != power_of_two(threads, kWarp, SweepSettings::kMostThreads) || pairs < 1 ||
      pairs > SweepSettings::kMostPairs || stages < 2 || stages > SweepSettings::kMostStages || blocks < 1 ||
      blocks > 16) {
    throw std::runtime_error(std::string("PIRP_CUDA_SWEEP is '") + text +
                             "'; it takes threads (32, 64, ... 512), pairs (1 to 8), stages (2 to 8) and "
                             "blocks (1 to 16), as in 256,8,4,2");
  }
  return settings;
}

cudaDeviceProp usable_device(int& index) {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver) {
    throw std::runtime_error("the NVIDIA driver is too old for CUDA " +
                             std::to_string(CUDART_VERSION / 1000));
  }
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
  cudaDeviceProp device{};
  check(cudaGetDevice(&index));
  check(cudaGetDeviceProperties(&device, index));
  if (device.major < 8) {
    throw std::runtime_error(std::string(device.name) + " is too old: compute capability 8.0 is needed");
  }
  if (device.memoryPoolsSupported == 0) {
    throw std::runtime_error(std::string(device.name) + " has no memory pools under this driver");
  }
  return device;
}

}  // namespace

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Otherwise Thrust's next call would report it again.
  if (status == cudaErrorMemoryAllocation) throw std::bad_alloc();
  throw std::runtime_error(std::string("CUDA failed: ") + cudaGetErrorString(status));
}

Context::Context(int host_threads) try
    : host_threads_(host_threads > 0 ? host_threads : omp_get_max_threads()), sweep_(sweep_settings()) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  device_ = usable_device(properties.location.id);

  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  stream_.reset(stream);
  cudaMemPool_t pool = nullptr;
  check(cudaMemPoolCreate(&pool, &properties));
  pool_.reset(pool);
  // By default the pool unmaps its memory at every wait, and tiles would map it again and again.
  std::uint64_t keep = UINT64_MAX;
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep));
} catch (const std::bad_alloc&) {
  throw std::runtime_error("the GPU's memory is full");
}

Context::~Context() { cudaStreamSynchronize(stream()); }

Index Context::free_bytes() const {
  std::size_t unused = 0, total = 0;
  std::uint64_t pooled = 0, taken = 0;
  check(cudaMemGetInfo(&unused, &total));
  check(cudaMemPoolGetAttribute(pool_.get(), cudaMemPoolAttrReservedMemCurrent, &pooled));
  check(cudaMemPoolGetAttribute(pool_.get(), cudaMemPoolAttrUsedMemCurrent, &taken));
  return static_cast<Index>(unused + pooled - taken);
}

int Context::full_grid(int threads) const {
  return device_.multiProcessorCount *
         smaller(device_.maxBlocksPerMultiProcessor, device_.maxThreadsPerMultiProcessor / threads);
}

void Context::allow_shared(const void* kernel) const {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel));
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             static_cast<int>(device_.sharedMemPerBlockOptin - attributes.sharedSizeBytes)));
}

void* Context::allocate(Index bytes) {
  void* memory = nullptr;
  if (bytes > 0) check(cudaMallocFromPoolAsync(&memory, bytes, pool_.get(), stream()));
  return memory;
}

void Context::release(void* memory) noexcept {
  if (memory != nullptr) cudaFreeAsync(memory, stream());
}

void Context::trim() {
  wait();
  check(cudaMemPoolTrimTo(pool_.get(), 0));
}

void Context::wait() { check(cudaStreamSynchronize(stream())); }

void Context::fill_bytes(void* device, int byte, Index bytes) {
  if (bytes > 0) check(cudaMemsetAsync(device, byte, bytes, stream()));
}

// CUDA copies pageable memory to a buffer of its own before the call returns.
void Context::upload(void* device, const void* host, Index bytes) {
  if (bytes > 0) check(cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice, stream()));
}

void Context::download(void* host, const void* device, Index bytes) {
  if (bytes > 0) check(cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, stream()));
  wait();
}

void Context::upload_gathered(double* device, Index count,
                              const std::function<void(Index, std::span<double>)>& gather) {
  constexpr Index kPiece = 1 << 21, kShare = 1 << 15, kBytes = sizeof(double);
  if (count <= kPiece / 2) {  // Not worth pinning memory for.
    std::vector<double> values(count);
    gather(0, values);
    return upload(device, values.data(), count * kBytes);
  }
  if (!pinned_) {
    void* memory = nullptr;
    check(cudaHostAlloc(&memory, 2 * kPiece * kBytes, cudaHostAllocDefault));
    pinned_.reset(memory);
  }
  for (Index first = 0; first < count; first += kPiece) {
    const std::span piece(static_cast<double*>(pinned_.get()) + first % (2 * kPiece),
                          smaller(kPiece, count - first));
    const auto size = static_cast<Index>(piece.size());
#pragma omp parallel for num_threads(host_threads_)
    for (Index at = 0; at < size; at += kShare)
      gather(first + at, piece.subspan(at, smaller(kShare, size - at)));
    wait();  // For the other half, which is filled next.
    upload(device + first, piece.data(), size * kBytes);
  }
  wait();
}

}  // namespace pirp::cuda

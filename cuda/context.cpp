#include "cuda/context.hpp"

#include <omp.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <sstream>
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
    throw InputError(std::string("PIRP_CUDA_SWEEP is '") + text +
                     "'; it takes threads (32, 64, ... 512), pairs (1 to 8), stages (2 to 8) and "
                     "blocks (1 to 16), as in 256,8,4,2");
  }
  return settings;
}

/// Large enough for the bus's full speed, and small enough to lock in a millisecond or so.
Index staging_piece_bytes(const Card& card) {
  return power_of_two(card.memory_bytes / 256, 64 << 10, 4 << 20);
}

}  // namespace

Context::Context(int host_threads) try
    : host_threads_(host_threads > 0 ? host_threads : omp_get_max_threads()),
      hardware_(usable_hardware()),
      sweep_(sweep_settings()) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = hardware_.index;

  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  stream_.reset(stream);
  cudaMemPool_t pool = nullptr;
  check(cudaMemPoolCreate(&pool, &properties));
  pool_.reset(pool);
  // By default the pool unmaps its memory at every wait, and tiles would map it again and again.
  std::uint64_t keep = UINT64_MAX;
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep));
  staging_.emplace(stream, staging_piece_bytes(hardware_.rates));
} catch (const CardFull& full) {
  throw BackendError(full.what());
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
  return device().multiProcessorCount *
         smaller(device().maxBlocksPerMultiProcessor, device().maxThreadsPerMultiProcessor / threads);
}

double Context::flop_per_launch() const {
  constexpr double kSeconds = 0.1, kShareOfPeak = 0.5;
  return kSeconds * kShareOfPeak * hardware_.rates.flop_per_second;
}

void Context::allow_shared(const void* kernel) const {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel));
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             static_cast<int>(device().sharedMemPerBlockOptin - attributes.sharedSizeBytes)));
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

void Context::wait() {
  check(cudaStreamSynchronize(stream()));
  staging_->reset();
}

void Context::fill_bytes(void* device, int byte, Index bytes) {
  if (bytes > 0) check(cudaMemsetAsync(device, byte, bytes, stream()));
}

void Context::upload(void* device, const void* host, Index bytes) {
  for (Index done = 0; done < bytes; done += staging_->piece_bytes()) {
    const Index now = smaller(staging_->piece_bytes(), bytes - done);
    const void* staged = std::memcpy(staging_->outgoing(now), static_cast<const char*>(host) + done, now);
    check(cudaMemcpyAsync(static_cast<char*>(device) + done, staged, now, cudaMemcpyHostToDevice, stream()));
  }
}

void Context::download(std::initializer_list<Download> parts) {
  std::vector<Download> staged;  // From the staging area, to the caller's memory.
  Index used = 0;
  const auto deliver = [&] {
    wait();
    for (const Download& part : staged) std::memcpy(part.host, part.device, part.bytes);
    staged.clear();
    used = 0;
  };
  for (const Download& part : parts) {
    for (Index done = 0; done < part.bytes; done += staged.back().bytes) {
      if (used == staging_->piece_bytes()) deliver();
      const Index now = smaller(part.bytes - done, staging_->piece_bytes() - used);
      char* room = staging_->incoming() + std::exchange(used, used + now);
      check(cudaMemcpyAsync(room, static_cast<const char*>(part.device) + done, now, cudaMemcpyDeviceToHost,
                            stream()));
      staged.push_back({static_cast<char*>(part.host) + done, room, now});
    }
  }
  if (!staged.empty()) deliver();
}

void Context::upload_gathered(double* device, Index count,
                              const std::function<void(Index, std::span<double>)>& gather) {
  constexpr Index kPerThread = 1 << 14, kBytes = sizeof(double);
  const Index per_piece = staging_->piece_bytes() / kBytes;
  for (Index first = 0; first < count; first += per_piece) {
    const Index size = smaller(per_piece, count - first);
    const std::span piece(reinterpret_cast<double*>(staging_->outgoing(size * kBytes)), size);
#pragma omp parallel for num_threads(host_threads_) if (size > kPerThread)
    for (Index at = 0; at < size; at += kPerThread)
      gather(first + at, piece.subspan(at, smaller(kPerThread, size - at)));
    check(cudaMemcpyAsync(device + first, piece.data(), size * kBytes, cudaMemcpyHostToDevice, stream()));
  }
}

}  // namespace pirp::cuda

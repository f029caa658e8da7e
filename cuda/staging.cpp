#include "cuda/staging.hpp"

#include <utility>

namespace pirp::cuda {

Staging::Staging(cudaStream_t stream, Index piece_bytes) : stream_(stream), piece_bytes_(piece_bytes) {
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, 3 * piece_bytes, cudaHostAllocDefault));
  memory_.reset(memory);
  for (Half& half : halves_) {
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    half.sent.reset(event);
  }
}

char* Staging::outgoing(Index bytes) {
  constexpr Index kAlignment = 64;
  if (used_ + bytes > piece_bytes_) {
    check(cudaEventRecord(halves_[filling_].sent.get(), stream_));
    halves_[filling_].in_flight = true;
    const Half& other = halves_[1 - filling_];
    if (other.in_flight) check(cudaEventSynchronize(other.sent.get()));
    filling_ = 1 - filling_;
    used_ = 0;
  }
  return piece(filling_) + std::exchange(used_, (used_ + bytes + kAlignment - 1) / kAlignment * kAlignment);
}

void Staging::reset() {
  used_ = 0;
  for (Half& half : halves_) half.in_flight = false;
}

}  // namespace pirp::cuda

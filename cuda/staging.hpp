// The page-locked memory through which every transfer goes.
//
// A copy from ordinary memory is slower, and CUDA may or may not have read it by the time the call returns.
// Here uploads fill two halves by turns, so the host writes one while the other crosses the bus.
#pragma once

#include <span>

#include "cuda/status.hpp"

namespace pirp::cuda {

class Staging {
 public:
  Staging(cudaStream_t stream, Index piece_bytes);

  /// The most that one copy may take.
  [[nodiscard]] Index piece_bytes() const { return piece_bytes_; }
  /// Room that no queued copy reads. The copy from it must be queued before the next call.
  char* outgoing(Index bytes);
  /// Room for piece_bytes() of downloads.
  [[nodiscard]] char* incoming() const { return piece(2); }
  /// Says that all queued copies have finished.
  void reset();

 private:
  struct Half {
    Handle<cudaEvent_t> sent{nullptr, cudaEventDestroy};
    bool in_flight = false;
  };

  [[nodiscard]] char* piece(int k) const { return static_cast<char*>(memory_.get()) + k * piece_bytes_; }

  cudaStream_t stream_;
  Index piece_bytes_, used_ = 0;
  Handle<void*> memory_{nullptr, cudaFreeHost};
  Half halves_[2];
  int filling_ = 0;
};

}  // namespace pirp::cuda

// One GPU as a back end uses it: a stream, a memory pool and the launch settings.
// All work goes through the one stream, so memory may be released as soon as its last use is queued.
#pragma once

#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "cuda/card.hpp"
#include "cuda/staging.hpp"

namespace pirp::cuda {

inline constexpr int kWarp = 32;

PIRP_HD constexpr Index divide_up(Index a, Index b) { return (a + b - 1) / b; }
PIRP_HD constexpr Index round_up(Index a, Index b) { return divide_up(a, b) * b; }

/// The least power of two that reaches `n`, kept within [least, most].
constexpr int power_of_two(Index n, int least, int most) {
  while (least < n && least < most) least *= 2;
  return least;
}

/// The fused sweep's launch. PIRP_CUDA_SWEEP=threads,pairs,stages,blocks overrides it.
struct SweepSettings {
  static constexpr int kMostThreads = 512, kMostPairs = 8, kMostStages = 8;

  int threads = 256;
  int pairs = 8;   ///< Of cells, that one thread takes from a row.
  int stages = 4;  ///< Tiles on their way from memory, as far as shared memory allows.
  int blocks = 2;  ///< On each multiprocessor.
};

struct Libraries;

/// Bytes to bring from the card.
struct Download {
  void* host;
  const void* device;
  Index bytes;
};

class Context : public std::enable_shared_from_this<Context> {
 public:
  /// Throws BackendError, with the reason, if there is no usable GPU.
  explicit Context(int host_threads);
  ~Context();

  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }
  [[nodiscard]] const cudaDeviceProp& device() const { return hardware_.properties; }
  [[nodiscard]] int host_threads() const { return host_threads_; }
  [[nodiscard]] const SweepSettings& sweep() const { return sweep_; }
  [[nodiscard]] Index free_bytes() const;
  /// How many numbers a scratch buffer may hold: 1/256 of the card's memory.
  [[nodiscard]] Index scratch_numbers() const {
    return hardware_.rates.memory_bytes / 256 / Index{sizeof(double)};
  }
  /// Enough blocks of this size to fill the GPU.
  [[nodiscard]] int full_grid(int threads) const;
  /// The arithmetic that one launch may hold: about a tenth of a second. A display's watchdog ends much
  /// longer ones, and nothing can be interrupted meanwhile.
  [[nodiscard]] double flop_per_launch() const;
  /// Lets `kernel` have all the shared memory that the GPU allows a block, beyond its static share.
  void allow_shared(const void* kernel) const;

  void* allocate(Index bytes);
  void release(void* memory) noexcept;
  /// Hands the pool's unused memory back, for a library that allocates by itself.
  void trim();
  void wait();

  void fill_bytes(void* device, int byte, Index bytes);
  /// `host` may be reused as soon as this returns.
  void upload(void* device, const void* host, Index bytes);
  /// Waits for all queued work: once, if these fit in the staging area together.
  void download(std::initializer_list<Download> parts);
  /// Uploads numbers that lie nowhere in one piece: gather(first, into) writes them from `first` on.
  /// Several threads call it at once, while the piece before crosses the bus.
  void upload_gathered(double* device, Index count,
                       const std::function<void(Index, std::span<double>)>& gather);

  /// See libraries.hpp.
  std::shared_ptr<Libraries>& libraries() { return libraries_; }

 private:
  int host_threads_;
  Hardware hardware_;
  SweepSettings sweep_;
  Handle<cudaMemPool_t> pool_{nullptr, cudaMemPoolDestroy};
  Handle<cudaStream_t> stream_{nullptr, cudaStreamDestroy};
  std::optional<Staging> staging_;
  std::shared_ptr<Libraries> libraries_;
};

/// An array in the GPU's memory. It keeps its context alive. Without elements, data() is null.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(Context& context, Index size)
      : size_(size),
        memory_(static_cast<T*>(context.allocate(size * kBytes)), Release{context.shared_from_this()}) {}
  Buffer(Context& context, std::span<const T> values) : Buffer(context, static_cast<Index>(values.size())) {
    upload(values);
  }

  [[nodiscard]] T* data() const { return memory_.get(); }
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Index bytes() const { return size_ * kBytes; }

  void fill_bytes(int byte) { context().fill_bytes(data(), byte, bytes()); }
  void upload(std::span<const T> values, Index first = 0) {
    context().upload(data() + first, values.data(), static_cast<Index>(values.size_bytes()));
  }
  /// For Context::download, which can bring several at once.
  [[nodiscard]] Download part(std::span<T> into, Index first = 0) const {
    return {into.data(), data() + first, static_cast<Index>(into.size_bytes())};
  }
  void download(std::span<T> into, Index first = 0) const { context().download({part(into, first)}); }
  [[nodiscard]] std::vector<T> download() const {
    std::vector<T> values(size_);
    download(values);
    return values;
  }
  [[nodiscard]] T download_last() const {
    T value;
    download({&value, 1}, size_ - 1);
    return value;
  }

 private:
  static constexpr Index kBytes = sizeof(T);
  struct Release {
    std::shared_ptr<Context> context;
    void operator()(T* memory) const { context->release(memory); }
  };

  [[nodiscard]] Context& context() const { return *memory_.get_deleter().context; }

  Index size_ = 0;
  std::unique_ptr<T, Release> memory_;
};

}  // namespace pirp::cuda

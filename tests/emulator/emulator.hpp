// A CUDA emulator for tests: the back end's own sources, compiled by the host's compiler, with a fiber for
// each thread. It finds wrong indices, missing barriers and waits, reads of unwritten memory, bad launches,
// and, under AddressSanitizer, the host touching device memory. It cannot time anything, but it counts what
// would take time, and it can fail or lie on demand. It knows nothing of weak memory ordering.
#pragma once

#include <cstddef>
#include <functional>

#pragma GCC visibility push(default)
namespace emulator {

/// The order of blocks, warps and lanes is shuffled by the seed. With 0 they run in order, and blocks that
/// are resident together keep in step, a barrier at a time.
void set_seed(unsigned seed);

struct Card {
  std::size_t memory_bytes = 64 << 20;
  int clock_kilohertz = 1'700'000;
  int floats_per_double = 2;  ///< 64 on a gaming card.
};
Card& card();

struct Counts {
  long calls = 0;  ///< To the runtime and the libraries, where those can fail.
  long allocations = 0, copies = 0;
  long launches = 0, cooperative_launches = 0;
  long waits = 0;               ///< Of the host, for a stream or an event.
  long stalls = 0;              ///< Of a block, for another block.
  long pageable_copies = 0;     ///< From or to memory that is not page-locked.
  long overlapped_uploads = 0;  ///< Queued while another stream has a kernel to run.
  std::size_t bytes_up = 0, bytes_down = 0;
  double library_flop = 0;  ///< In cuBLAS and cuSOLVER.
  /// In kernels, where only exponentials, logarithms and sines are seen. They are most of building a channel.
  double kernel_flop = 0, most_flop_in_launch = 0;
  long most_blocks_in_launch = 0;
};
Counts& counts();

/// A fault strikes when its count in counts() reaches `at`.
struct Fault {
  enum Kind {
    kNone,
    kError,  ///< A call fails.
    kFull,   ///< An allocation fails.
    kZero,   ///< In a copy to or from the card, the doubles become 0,
    kSkew,   ///< or a thousandth smaller,
    kNan,    ///< or NaN.
  };
  Kind kind = kNone;
  long at = 0;
  bool lasting = false;  ///< It strikes from then on, as a real card's errors do.
};
Fault& fault();

inline constexpr int kMultiprocessors = 3, kBlocksPerMultiprocessor = 4;
inline constexpr std::size_t kSharedPerMultiprocessor = 228 << 10, kSharedReserved = 1 << 10;

/// Ends the program, at what a real card would punish with undefined behaviour.
[[noreturn]] void fail(const char* why);

/// While one exists, device memory may be touched.
struct DeviceAccess {
  DeviceAccess();
  DeviceAccess(const DeviceAccess&);
  ~DeviceAccess();
};

/// Runs a kernel. Blocks run one after another, or by turns if they are launched `together`.
void run(unsigned blocks, unsigned threads, std::size_t shared_bytes, bool together,
         const std::function<void()>& kernel);

// For the running thread. `site` tells barriers apart.
void* shared_memory();
void wait_for_block(int site);
void wait_for_warp(int site);
double exchange(double value, unsigned lane_mask, int site);
void give_way();
/// An asynchronous copy spoils its destination at once, and lands only when it is waited for.
void start_copy(void* shared, const void* global, std::size_t bytes);
void commit_copies();
void finish_copies(std::size_t groups_left);

}  // namespace emulator
#pragma GCC visibility pop

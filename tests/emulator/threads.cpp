// Runs a kernel's threads as fibers. Each warp runs as far ahead as it can, which is what exposes a missing
// barrier.
#include <cuda_runtime.h>
#include <sys/mman.h>

#include <algorithm>
#include <boost/context/detail/fcontext.hpp>
#include <cstring>
#include <deque>
#include <numeric>
#include <random>
#include <span>
#include <vector>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#else
#define __sanitizer_start_switch_fiber(...) ignore(__VA_ARGS__)
#define __sanitizer_finish_switch_fiber(...) ignore(__VA_ARGS__)
static void ignore(const auto&... /*arguments*/) {}
#endif

namespace emulator {
namespace {

namespace context = boost::context::detail;

constexpr unsigned kWarp = 32;
constexpr std::size_t kStackBytes = 128 << 10;

enum class State { kReady, kAtBlockBarrier, kAtWarpBarrier, kGivingWay, kDone };

struct Copy {
  void* to;
  const void* from;
  std::size_t bytes, group;
};

/// Fibers are kept from one block to the next.
struct Thread {
  void* stack = nullptr;
  context::fcontext_t place = nullptr;
  State state = State::kDone;
  int site = 0;
  double offered = 0, published = 0;
  std::vector<Copy> copies;
  std::size_t groups = 0;
};

struct Block {
  unsigned index;
  std::span<Thread> threads;
  std::vector<double2> shared;
};

std::vector<Thread> pool;
const std::function<void()>* body = nullptr;
Block* block = nullptr;
Thread* thread = nullptr;
context::fcontext_t scheduler = nullptr;
const void* scheduler_stack = nullptr;
std::size_t scheduler_stack_bytes = 0;
bool shuffled = false;

std::minstd_rand& random() {
  static std::minstd_rand numbers;
  return numbers;
}

void suspend(State state, int site) {
  thread->state = state;
  thread->site = site;
  void* frames = nullptr;
  __sanitizer_start_switch_fiber(&frames, scheduler_stack, scheduler_stack_bytes);
  scheduler = context::jump_fcontext(scheduler, nullptr).fctx;
  __sanitizer_finish_switch_fiber(frames, &scheduler_stack, &scheduler_stack_bytes);
}

void fiber(context::transfer_t from) {
  __sanitizer_finish_switch_fiber(nullptr, &scheduler_stack, &scheduler_stack_bytes);
  scheduler = from.fctx;
  for (;;) {
    (*body)();
    if (!thread->copies.empty()) fail("a thread ended with copies under way");
    suspend(State::kDone, 0);
  }
}

void resume(unsigned index) {
  thread = &block->threads[index];
  threadIdx.x = index;
  void* frames = nullptr;
  __sanitizer_start_switch_fiber(&frames, thread->stack, kStackBytes);
  thread->place = context::jump_fcontext(thread->place, nullptr).fctx;
  __sanitizer_finish_switch_fiber(frames, nullptr, nullptr);
}

void grow_pool(std::size_t count) {
  while (pool.size() < count) {
    void* stack = mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    // Staggered, or the tops of all stacks would share a few lines of the cache.
    const std::size_t usable = kStackBytes - pool.size() % 61 * 320;
    pool.push_back({stack, context::make_fcontext(static_cast<char*>(stack) + usable, usable, fiber)});
  }
}

std::vector<unsigned> order_of(std::size_t count) {
  std::vector<unsigned> order(count);
  std::iota(order.begin(), order.end(), 0U);
  if (shuffled) std::shuffle(order.begin(), order.end(), random());
  return order;
}

/// Lets the threads go on if all wait at the same barrier.
bool release(std::span<Thread> threads, State barrier) {
  Thread* const first = threads.data();
  Thread* const end = first + threads.size();
  for (const Thread* one = first; one != end; ++one) {
    if (one->state != barrier || one->site != first->site) return false;
  }
  for (Thread* one = first; one != end; ++one) {
    one->state = State::kReady;
    one->published = one->offered;
  }
  return true;
}

Block start_block(unsigned index, std::span<Thread> threads, std::size_t shared_bytes) {
  for (Thread& one : threads) one.state = State::kReady;
  return {index, threads, std::vector<double2>((shared_bytes + 15) / 16, {NAN, NAN})};
}

/// Runs a block until it ends, and then returns true, or until it has to wait for another. `in_step`, it
/// also pauses after each barrier.
bool advance(Block& running, bool in_step) {
  block = &running;
  blockIdx.x = running.index;
  for (Thread& one : running.threads) {
    if (one.state == State::kGivingWay) one.state = State::kReady;
  }
  for (bool passed_barrier = true; passed_barrier;) {
    for (const unsigned warp : order_of(running.threads.size() / kWarp)) {
      const std::span<Thread> lanes = running.threads.subspan(warp * kWarp, kWarp);
      do {
        const unsigned flip = shuffled ? random()() % kWarp : 0;
        for (unsigned lane = 0; lane < kWarp; ++lane) {
          if (lanes[lane ^ flip].state == State::kReady) resume(warp * kWarp + (lane ^ flip));
        }
      } while (release(lanes, State::kAtWarpBarrier));
    }
    passed_barrier = release(running.threads, State::kAtBlockBarrier);
    if (passed_barrier && in_step) return false;
  }
  const auto in = [&](State state) {
    return static_cast<std::size_t>(std::ranges::count(running.threads, state, &Thread::state));
  };
  if (in(State::kDone) == running.threads.size()) return true;
  if (in(State::kGivingWay) == 0) fail("the threads of a block wait at different barriers");
  ++counts().stalls;
  return false;
}

}  // namespace

void set_seed(unsigned seed) {
  random().seed(seed);
  shuffled = seed != 0;
}

void run(unsigned blocks, unsigned threads, std::size_t shared_bytes, bool together,
         const std::function<void()>& kernel) {
  constexpr long kMostTurns = 10'000'000;
  const DeviceAccess access;
  gridDim.x = blocks;
  blockDim.x = threads;
  body = &kernel;
  grow_pool(together ? blocks * threads : threads);
  const bool in_step = together && !shuffled;
  std::deque<Block> waiting;
  for (const unsigned index : order_of(blocks)) {
    Block started =
        start_block(index, std::span(pool).subspan(together ? index * threads : 0, threads), shared_bytes);
    if (advance(started, in_step)) continue;
    if (!together) fail("a block waits for another, which need not be resident");
    waiting.push_back(std::move(started));
  }
  for (long turn = 0; !waiting.empty(); ++turn, waiting.pop_front()) {
    if (turn == kMostTurns) fail("blocks wait for one another for ever");
    if (!advance(waiting.front(), in_step)) waiting.push_back(std::move(waiting.front()));
  }
}

void* shared_memory() { return block->shared.data(); }
void wait_for_block(int site) { suspend(State::kAtBlockBarrier, site); }
void wait_for_warp(int site) { suspend(State::kAtWarpBarrier, site); }
void give_way() { suspend(State::kGivingWay, 0); }

double exchange(double value, unsigned lane_mask, int site) {
  thread->offered = value;
  suspend(State::kAtWarpBarrier, site);
  return block->threads[threadIdx.x ^ lane_mask].published;
}

void start_copy(void* shared, const void* global, std::size_t bytes) {
  if ((reinterpret_cast<std::uintptr_t>(shared) | reinterpret_cast<std::uintptr_t>(global)) % bytes != 0) {
    fail("an asynchronous copy is misaligned");
  }
  std::memset(shared, 0xff, bytes);
  thread->copies.push_back({shared, global, bytes, thread->groups});
}

void commit_copies() { ++thread->groups; }

void finish_copies(std::size_t groups_left) {
  auto copy = thread->copies.begin();
  for (; copy != thread->copies.end() && copy->group + groups_left < thread->groups; ++copy) {
    std::memcpy(copy->to, copy->from, copy->bytes);
  }
  thread->copies.erase(thread->copies.begin(), copy);
}

}  // namespace emulator

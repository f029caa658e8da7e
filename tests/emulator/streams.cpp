// CUDA's streams and events. Nothing in a stream happens until the host waits for it, so a buffer that is
// reused or read too early gives wrong numbers every time.
#include <algorithm>
#include <deque>
#include <set>

#include "tests/emulator/parts.hpp"

struct CUstream_st {
  struct Work {
    std::function<void()> run;
    bool is_kernel;
  };
  std::deque<Work> queue;
  std::size_t done = 0;

  void run_until(std::size_t count) {
    for (; done < count; ++done) {
      const Work work = std::move(queue.front());
      queue.pop_front();
      work.run();
    }
  }
};

struct CUevent_st {
  cudaStream_t stream = nullptr;
  std::size_t place = 0;
};

namespace emulator {
namespace {

std::set<cudaStream_t> streams;

}  // namespace

void enqueue(cudaStream_t stream, std::function<void()> work, bool is_kernel) {
  if (!streams.contains(stream)) fail("work was given to a stream that does not exist");
  stream->queue.push_back({std::move(work), is_kernel});
}

void catch_up(cudaStream_t stream) {
  if (!streams.contains(stream)) fail("work was given to a stream that does not exist");
  stream->run_until(stream->done + stream->queue.size());
}

bool another_stream_has_kernel(cudaStream_t stream) {
  return std::ranges::any_of(streams, [&](cudaStream_t other) {
    return other != stream && std::ranges::any_of(other->queue, &CUstream_st::Work::is_kernel);
  });
}

}  // namespace emulator

using namespace emulator;

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) {
  if (call_fails()) return cudaErrorLaunchFailure;
  streams.insert(*stream = new CUstream_st);
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  catch_up(stream);
  streams.erase(stream);
  delete stream;
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  ++counts().waits;
  catch_up(stream);
  return status_of_call();
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) {
  if (call_fails()) return cudaErrorLaunchFailure;
  *event = new CUevent_st;
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  *event = {stream, stream->done + stream->queue.size()};
  return status_of_call();
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  ++counts().waits;
  if (event->stream != nullptr) event->stream->run_until(event->place);
  return status_of_call();
}

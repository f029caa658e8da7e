// All that pirp asks of MPI. A call that fails ends the job, which is MPI's default.
#include <mpi.h>

#include <algorithm>
#include <mutex>
#include <thread>

#include "common/mpi_module.hpp"

namespace pirp::mpi {
namespace {

/// MPI counts in ints, so a message goes in pieces. The first that is shorter than this is its last.
constexpr std::size_t kPiece = 1 << 30;

class World final : public Ranks {
 public:
  World() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &count);
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &rank_on_machine);
    MPI_Comm_size(machine, &count_on_machine);
    MPI_Comm_free(&machine);
  }
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World() override { MPI_Finalize(); }

  bool agree_on(std::uint64_t value) override {
    const std::scoped_lock lock(calls_);
    std::uint64_t highest[2] = {value, ~value};
    MPI_Allreduce(MPI_IN_PLACE, highest, 2, MPI_UINT64_T, MPI_MAX, MPI_COMM_WORLD);
    return highest[0] == ~highest[1];
  }

  void send(int to, int tag, std::string_view bytes) override {
    for (std::size_t length = kPiece; length == kPiece; bytes.remove_prefix(length)) {
      length = std::min(bytes.size(), kPiece);
      std::unique_lock lock(calls_);
      MPI_Request request = MPI_REQUEST_NULL;
      MPI_Isend(bytes.data(), static_cast<int>(length), MPI_BYTE, to, tag, MPI_COMM_WORLD, &request);
      // Another thread may have to receive before this can go.
      for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), done == 0; lock.lock()) {
        lock.unlock();
        std::this_thread::yield();
      }
    }
  }

  std::optional<Message> receive(int tag) override {
    const std::scoped_lock lock(calls_);
    int has_come = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, &has_come, &status);
    if (has_come == 0) return std::nullopt;
    Message message{status.MPI_SOURCE};
    for (int length = kPiece; length == kPiece;) {
      MPI_Probe(message.sender, tag, MPI_COMM_WORLD, &status);
      MPI_Get_count(&status, MPI_BYTE, &length);
      const std::size_t so_far = message.bytes.size();
      message.bytes.resize(so_far + length);
      MPI_Recv(message.bytes.data() + so_far, length, MPI_BYTE, message.sender, tag, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
    }
    return message;
  }

 private:
  std::mutex calls_;
};

}  // namespace
}  // namespace pirp::mpi

pirp::mpi::Ranks* pirp_join_ranks_1() { return new pirp::mpi::World(); }

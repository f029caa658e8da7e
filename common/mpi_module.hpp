// What the MPI module offers. It is loaded only under a launcher, so a plain install needs no MPI.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace pirp::mpi {

struct Message {
  int sender;
  std::string bytes;
};

/// The processes of one job. Any thread may call it. Destroying it leaves the job.
class Ranks {
 public:
  int rank = 0, count = 1;
  int rank_on_machine = 0, count_on_machine = 1;

  virtual ~Ranks() = default;
  /// Whether every rank passed the same. All must call it.
  virtual bool agree_on(std::uint64_t value) = 0;
  virtual void send(int to, int tag, std::string_view bytes) = 0;
  /// It does not wait for one to come.
  virtual std::optional<Message> receive(int tag) = 0;
};

}  // namespace pirp::mpi

extern "C" __attribute__((visibility("default"))) pirp::mpi::Ranks* pirp_join_ranks_1();

#include "host/cluster/node.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <condition_variable>
#include <mutex>
#include <thread>

#include "host/system/modules.hpp"
#include "host/system/resources.hpp"
#include "pirp/error.hpp"

namespace pirp::cluster {
namespace {

enum Tag { kRequest, kReply, kStop, kNews };
enum class Outcome : std::uint8_t { kAnswered, kBadInput, kInvalidRow, kStopped, kFailed };

/// How often a thread beside the work looks for messages.
constexpr std::chrono::milliseconds kBetweenLooks{10};

/// Sleeps for a tenth of the time that it has waited, since MPI's own waits would keep a core busy.
class Backoff {
 public:
  void wait() const {
    constexpr double kLongest = 2e-3;
    std::this_thread::sleep_for(std::chrono::duration<double>(smaller(clock_.seconds() / 10, kLongest)));
  }

 private:
  Stopwatch clock_;
};

/// Calls `look` now and then, on a thread that lives as long as the result.
std::jthread watcher(std::function<void()> look) {
  return std::jthread([look = std::move(look)](const std::stop_token& end) {
    std::mutex unshared;
    std::unique_lock lock(unshared);
    std::condition_variable_any sleep;
    while (!sleep.wait_for(lock, end, kBetweenLooks, [&] { return end.stop_requested(); })) look();
  });
}

bool is_one_of_several_ranks() {
  const auto value = [](const char* name) {
    return std::string_view(std::getenv(name) ? std::getenv(name) : "");
  };
  if (value("PIRP_MPI") == "0") return false;
  // Those of Open MPI, of MPICH and its kin, and of Slurm's PMIx.
  for (const char* name :
       {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", value("PMIX_RANK").empty() ? "" : "SLURM_STEP_NUM_TASKS"}) {
    if (!value(name).empty()) return value(name) != "1";
  }
  return false;
}

Packet reply_from(const std::function<Packet()>& answer) {
  try {
    return std::move(Packet().put(Outcome::kAnswered, answer().bytes()));
  } catch (const InputError& error) {
    return std::move(Packet().put(Outcome::kBadInput, std::string_view(error.what())));
  } catch (const InvalidRow& invalid) {
    return std::move(Packet().put(Outcome::kInvalidRow, invalid.row));
  } catch (const Stopped& stopped) {
    return std::move(Packet().put(Outcome::kStopped, stopped.reason));
  } catch (const std::bad_alloc&) {
    return std::move(Packet().put(Outcome::kFailed, std::string_view("out of memory")));
  } catch (const std::exception& error) {
    return std::move(Packet().put(Outcome::kFailed, std::string_view(error.what())));
  }
}

/// Throws what the rank caught.
Packet answer_in(mpi::Message message) {
  Packet reply(std::move(message.bytes));
  switch (reply.take<Outcome>()) {
    case Outcome::kAnswered:
      return Packet(reply.take<std::string>());
    case Outcome::kBadInput:
      throw InputError(reply.take<std::string>());
    case Outcome::kInvalidRow:
      throw InvalidRow(reply.take<Index>());
    case Outcome::kStopped:
      throw Stopped{reply.take<Shortfall>()};
    default:
      throw BackendError(fmt::format("rank {}: {}", message.sender, reply.take<std::string>()));
  }
}

}  // namespace

/// The answers to one round of requests.
class Node::Collection {
 public:
  Collection(Node& node, const RunContext& context, const std::function<void(Packet&)>& listen)
      : answers(node.count()), node_(node), context_(context), listen_(listen), missing_(node.count() - 1) {}

  /// Takes in what has come. True once that is everything.
  bool look() {
    // Ranks have the time limit for themselves.
    if (context_.stop_reason() == Shortfall::kInterrupted) stop_all();
    while (std::optional<mpi::Message> reply = node_.ranks_->receive(kReply)) {
      --missing_;
      Packet& answer = answers[reply->sender];
      attempt([&] { answer = answer_in(std::move(*reply)); });
    }
    while (std::optional<mpi::Message> news = node_.ranks_->receive(kNews)) {
      Packet packet(std::move(news->bytes));
      attempt([&] { listen_(packet); });
    }
    return missing_ == 0;
  }

  /// A failure stops all ranks. What they throw on stopping comes second to it.
  void attempt(const std::function<void()>& work) {
    try {
      work();
    } catch (const Stopped& stopped) {
      const std::scoped_lock lock(mutex_);
      stopped_ = context_.stop_reason().value_or(stopped.reason);
    } catch (...) {
      stop_all();
      const std::scoped_lock lock(mutex_);
      if (!failure_) failure_ = std::current_exception();
    }
  }

  void throw_if_failed() const {
    if (failure_) std::rethrow_exception(failure_);
    if (stopped_) throw Stopped{*stopped_};
  }
  [[nodiscard]] bool has_failed() const { return failure_ != nullptr; }

  std::vector<Packet> answers;

 private:
  void stop_all() {
    if (node_.stop_.exchange(true)) return;
    for (int rank = 1; rank < node_.count(); ++rank)
      node_.ranks_->send(rank, kStop, Packet().put(node_.command_.load()).bytes());
  }

  Node& node_;
  const RunContext& context_;
  const std::function<void(Packet&)>& listen_;
  int missing_;
  std::mutex mutex_;
  std::exception_ptr failure_;
  std::optional<Shortfall> stopped_;
};

std::unique_ptr<Node> Node::join(std::uint64_t purpose) {
  if (!is_one_of_several_ranks()) return nullptr;
  // Open MPI's own plugins look for its symbols among the program's.
  void* module = dlopen(system::installed_module("libpirp_mpi.so").c_str(), RTLD_NOW | RTLD_GLOBAL);
  void* entry = module == nullptr ? nullptr : dlsym(module, "pirp_join_ranks_1");
  if (entry == nullptr) {
    throw InputError(
        fmt::format("started as one of several MPI ranks, but the MPI module cannot be loaded ({}). Build "
                    "pirp where MPI is installed, or set PIRP_MPI=0 to let each rank work alone",
                    dlerror()));
  }
  std::unique_ptr<mpi::Ranks> ranks(reinterpret_cast<decltype(&pirp_join_ranks_1)>(entry)());
  setenv("PIRP_CUDA_DEVICE", std::to_string(ranks->rank_on_machine).c_str(), 0);
  return ranks->agree_on(purpose) ? std::make_unique<Node>(std::move(ranks)) : nullptr;
}

Node::~Node() {
  for (int other = 1; rank() == 0 && other < count(); ++other)
    ranks_->send(other, kRequest, Packet().put(Ask::kLeave).bytes());
}

Options Node::for_this_rank(Options options) const {
  const int sharers = ranks_->count_on_machine;
  if (options.threads == 0 && std::getenv("OMP_NUM_THREADS") == nullptr) {
    const int even_share = larger(1, static_cast<int>(std::thread::hardware_concurrency()) / sharers);
    options.threads = smaller(system::thread_count(), even_share);
  }
  if (options.memory_limit_bytes == 0 && sharers > 1)
    options.memory_limit_bytes = system::free_bytes() / sharers;
  options.interrupt = &stop_;
  return options;
}

void Node::begin_command() {
  ++command_;
  stop_ = false;
}

std::vector<Packet> Node::ask(Ask what, const std::function<Packet(int rank)>& request,
                              const std::function<Packet()>& own, const RunContext& context,
                              const std::function<void(Packet&)>& listen) {
  // Once one has gone, each rank must get its own, or the answers could not be counted.
  std::vector<Packet> requests(count());
  for (int other = 1; other < count(); ++other)
    requests[other].put(what, command_.load(), request(other).bytes());
  for (int other = 1; other < count(); ++other)
    ranks_->send(other, kRequest, std::exchange(requests[other], {}).bytes());
  Collection collection(*this, context, listen);
  {
    const std::jthread beside = watcher([&] { collection.look(); });
    collection.attempt([&] { collection.answers[0] = own(); });
  }
  for (const Backoff backoff; !collection.look();) backoff.wait();
  // The command may go on without a card that has failed.
  if (collection.has_failed()) begin_command();
  collection.throw_if_failed();
  return std::move(collection.answers);
}

void Node::serve(const Answer& answer) {
  Index stopped_command = -1;
  std::mutex flag;
  const std::jthread beside = watcher([&] {
    while (std::optional<mpi::Message> stop = ranks_->receive(kStop)) {
      const std::scoped_lock lock(flag);
      stopped_command = Packet(std::move(stop->bytes)).take<Index>();
      stop_ = stopped_command == command_;
    }
  });
  while (true) {
    std::optional<mpi::Message> message;
    for (const Backoff backoff; !(message = ranks_->receive(kRequest));) backoff.wait();
    Packet envelope(std::move(message->bytes));
    const auto what = envelope.take<Ask>();
    if (what == Ask::kLeave) return;
    {
      const std::scoped_lock lock(flag);
      command_ = envelope.take<Index>();
      stop_ = stopped_command == command_;
    }
    const Packet reply = reply_from([&] {
      Packet request(envelope.take<std::string>());
      envelope = {};
      return answer(what, request);
    });
    ranks_->send(0, kReply, reply.bytes());
  }
}

void Node::tell(const Packet& news) { ranks_->send(0, kNews, news.bytes()); }

}  // namespace pirp::cluster

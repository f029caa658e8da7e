#include "host/devices/local_backends.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include "host/cpu/cpu_backend.hpp"
#include "host/system/resources.hpp"
#include "solvers/offloaded.hpp"

namespace pirp {
namespace {

/// A CPU scores a tile while it is still in cache. A GPU needs a large one to be busy.
constexpr Index kHostTileBytes = Index{8} << 20, kCardTileBytes = Index{4} << 30;

/// What a solver keeps for each row, stored or not: its point, weights, scores and prices.
constexpr Index kBytesBesideRow = 128;
/// Where those alone pass the budget, rows still get one part in this many, or tiles would be useless.
constexpr Index kLeastShareOfRows = 8;

/// A continuum holds about this many channels and copies of its atoms and their stencils.
constexpr Index kSeveral = 8;

std::atomic<CardState> card_state = CardState::kUnseen;

double required_gain() {
  const char* text = std::getenv("PIRP_CUDA_GAIN");
  if (text == nullptr || *text == '\0') return kRequiredGain;
  char* end = nullptr;
  const double gain = std::strtod(text, &end);
  if (*end != '\0' || !(gain >= 0))
    throw InputError(fmt::format("PIRP_CUDA_GAIN is '{}'; it takes a number, not below 0", text));
  return gain;
}

/// The card's rows. That one is invalid is believed only if the host finds so too.
RowLoader card_loader(RowLoader on_card, RowLoader on_host) {
  return [on_card = std::move(on_card), on_host = std::move(on_host)](std::span<const Index> rows) {
    try {
      return on_card(rows);
    } catch (const InvalidRow& invalid) {
      throw BackendError(
          invalid.what());  // A source names the user's invalid rows, so the card made this one.
    } catch (const InputError& error) {
      constexpr std::size_t kAtOnce = 4096;
      for (std::size_t first = 0; first < rows.size(); first += kAtOnce) {
        const std::unique_ptr<Channel> some =
            on_host(rows.subspan(first, smaller(kAtOnce, rows.size() - first)));
        Mixture unused;  // Rows in tiles are made only by a pass.
        some->mix(std::vector<double>(some->shape().rows), unused);
      }
      throw BackendError(fmt::format("it refused rows that the CPU accepts ({})", error.what()));
    }
  };
}

}  // namespace

LocalBackends::LocalBackends(const Options& options, const GracePeriod& grace)
    : grace_(grace),
      wanted_(options.device),
      threads_(system::thread_count(options.threads)),
      memory_limit_bytes_(options.memory_limit_bytes) {
  if (wanted_ != Device::kCuda) return;
  try {
    start_card();
  } catch (const NoCard& absent) {
    throw InputError(std::string("cannot run on cuda: ") + absent.what());
  } catch (const BackendError& failure) {
    give_up_card(failure.what());
  }
}

Backend& LocalBackends::host() {
  if (!host_) host_ = cpu::make_backend(threads_, grace_, memory_limit_bytes_);
  return *host_;
}

std::shared_ptr<Backend> LocalBackends::card_for(const Workload& workload) {
  if (wanted_ == Device::kCpu) return nullptr;
  try {
    if (wanted_ == Device::kAuto && !card_is_faster(workload)) return nullptr;
    card_used_ = true;
    return card_;
  } catch (const NoCard&) {
    wanted_ = Device::kCpu;
  } catch (const BackendError& failure) {
    give_up_card(failure.what());
  }
  return nullptr;
}

/// Asks the cheap questions first, since each later one takes time that a no would waste.
bool LocalBackends::card_is_faster(const Workload& workload) {
  const double gain = required_gain();
  // Sizing up the host reads files, which a small problem should not wait for.
  const Host slowest{1, memory_limit_bytes_ > 0 ? memory_limit_bytes_ : Index{1} << 30};
  if (!worth_asking_for_card(workload, slowest, card_state, gain)) return false;
  const Host machine = host_machine();
  if (!worth_asking_for_card(workload, machine, card_state, gain)) return false;

  if (!description_) description_ = cuda_module().describe();
  if (card_state == CardState::kUnseen) card_state = CardState::kDescribed;
  if (!card_pays_off(workload, machine, *description_, card_state, gain)) return false;

  // Other programs may hold some of its memory.
  if (!card_) start_card();
  return card_pays_off(workload, machine, *description_, card_state, gain);
}

void LocalBackends::start_card() {
  const cuda::Module& module = cuda_module();
  if (!description_) description_ = module.describe();
  card_ = module.make_backend(threads_);
  description_->memory_bytes = memory_budget(*card_);
  card_state = CardState::kStarted;
}

Host LocalBackends::host_machine() { return {threads_, memory_budget(host())}; }

bool LocalBackends::newton_on_card(const Shape& shape, Index rows) {
  cuda::Card card = description_.value_or(cuda::Card{});
  card.memory_bytes -= shape.bytes;
  return newton_pays_off(shape, rows, host_machine(), card);
}

Index LocalBackends::memory_budget(const Backend& backend) const {
  return memory_limit_bytes_ > 0 ? smaller(memory_limit_bytes_, backend.free_bytes()) : backend.free_bytes();
}

std::unique_ptr<Channel> LocalBackends::open_on_host(Index rows, const RowLoader& load, double most_row_bytes,
                                                     RowsUse use) {
  const auto budget = [&] {
    Index whole = memory_budget(host());
    // What is free already leaves out the other channels, and a limit does not. The half is for the copy.
    if (use == RowsUse::kOneOfSeveral)
      whole = smaller(whole / 2, memory_limit_bytes_ > 0 ? memory_limit_bytes_ / kSeveral : whole);
    if (use == RowsUse::kScan && memory_limit_bytes_ > 0) whole = smaller(whole, memory_limit_bytes_ / 2);
    return larger(whole - rows * kBytesBesideRow, whole / kLeastShareOfRows);
  };
  return open_channel(rows, load, most_row_bytes * static_cast<double>(rows), budget, kHostTileBytes);
}

std::unique_ptr<Channel> LocalBackends::open(const RowSource& source, const std::shared_ptr<Backend>& card) {
  const RowLoader load_on_host = [this, load = source.load](std::span<const Index> rows) {
    return load(host(), rows);
  };
  if (!card) return open_on_host(source.rows, load_on_host, source.most_row_bytes, source.use);

  const RowLoader on_host = [=, this, bytes = source.most_row_bytes](std::span<const Index> rows) {
    return open_on_host(std::ssize(rows), loader_of(rows, load_on_host), bytes);
  };
  const RowLoader load_on_card = [card, load = source.load](std::span<const Index> rows) {
    return load(*card, rows);
  };
  std::unique_ptr<Channel> on_card = open_channel(
      source.rows, card_loader(load_on_card, on_host),
      source.most_row_bytes * static_cast<double>(source.rows), [&] { return memory_budget(*card); },
      kCardTileBytes, source.is_matrix ? on_host : RowLoader());
  return offloaded(std::move(on_card), on_host,
                   [this](const Shape& shape, Index rows) { return newton_on_card(shape, rows); });
}

void LocalBackends::with_fallback(const std::function<void()>& attempt) {
  try {
    attempt();
    if (card_used_) device_ = card_->name();
    return;
  } catch (const BackendError& failure) {
    if (!card_used_) throw;
    give_up_card(failure.what());
  } catch (const CardFull& failure) {
    give_up_card(failure.what());
  }
  attempt();
}

void LocalBackends::give_up_card(const std::string& why) {
  if (wanted_ == Device::kCuda) throw BackendError("the GPU failed: " + why);
  note_ = fmt::format("The CPU took over, because the GPU failed: {}.", why);
  wanted_ = Device::kCpu;
  card_.reset();
  card_used_ = false;
}

}  // namespace pirp

#include "host/run/backends.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <thread>

#include "host/cpu/cpu_backend.hpp"

namespace pirp {
namespace {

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

}  // namespace

Backends::Backends(const Options& options)
    : wanted_(options.device), threads_(options.threads), memory_limit_bytes_(options.memory_limit_bytes) {
  if (wanted_ != Device::kCuda) return;
  try {
    start_card();
  } catch (const NoCard& absent) {
    throw InputError(std::string("cannot run on cuda: ") + absent.what());
  } catch (const BackendError& failure) {
    give_up_card(failure.what());
  }
}

const std::shared_ptr<Backend>& Backends::host() {
  if (!host_) host_ = cpu::make_backend(threads_);
  return host_;
}

std::shared_ptr<Backend> Backends::card_for(const Workload& workload) {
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
bool Backends::card_is_faster(const Workload& workload) {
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

void Backends::start_card() {
  const cuda::Module& module = cuda_module();
  if (!description_) description_ = module.describe();
  card_ = module.make_backend(threads_);
  description_->memory_bytes = byte_limit(*card_);
  card_state = CardState::kStarted;
}

Host Backends::host_machine() {
  static const int cores = static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
  return {threads_ > 0 ? threads_ : cores, byte_limit(*host())};
}

bool Backends::newton_on_card(const Shape& shape, Index rows) {
  cuda::Card card = description_.value_or(cuda::Card{});
  card.memory_bytes -= shape.bytes;
  return newton_pays_off(shape, rows, host_machine(), card);
}

Index Backends::byte_limit(const Backend& backend) const {
  return memory_limit_bytes_ > 0 ? smaller(memory_limit_bytes_, backend.free_bytes()) : backend.free_bytes();
}

void Backends::with_fallback(const std::function<void()>& attempt) {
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

void Backends::give_up_card(const std::string& why) {
  if (wanted_ == Device::kCuda) throw BackendError("the GPU failed: " + why);
  note_ = fmt::format("The CPU took over, because the GPU failed: {}.", why);
  wanted_ = Device::kCpu;
  card_.reset();
  card_used_ = false;
}

}  // namespace pirp

// The back ends of one command: the host always, and a card while it is worth using and has not failed.
#pragma once

#include <optional>

#include "host/run/cost_model.hpp"
#include "host/run/cuda_module.hpp"

namespace pirp {

class Backends {
 public:
  /// Under Device::kCuda it starts the card, and throws InputError if there is none, or BackendError.
  explicit Backends(const Options& options);

  [[nodiscard]] const std::shared_ptr<Backend>& host();
  /// Null where the host should do the work.
  [[nodiscard]] std::shared_ptr<Backend> card_for(const Workload& workload);
  [[nodiscard]] bool newton_on_card(const Shape& shape, Index rows);
  [[nodiscard]] bool card_in_use() const { return card_used_; }
  /// What a channel may take there.
  [[nodiscard]] Index byte_limit(const Backend& backend) const;

  /// Runs `attempt`. If the card fails in it, Device::kAuto runs it once more with the host alone, and
  /// Device::kCuda throws BackendError.
  void with_fallback(const std::function<void()>& attempt);

  /// The back end that did the work: the card's name if any result came from it.
  [[nodiscard]] const std::string& device() const { return device_; }
  /// Why the card was given up, once.
  [[nodiscard]] std::optional<std::string> take_note() { return std::exchange(note_, std::nullopt); }

 private:
  [[nodiscard]] bool card_is_faster(const Workload& workload);
  [[nodiscard]] Host host_machine();
  void start_card();
  void give_up_card(const std::string& why);

  Device wanted_;
  int threads_;
  Index memory_limit_bytes_;
  std::shared_ptr<Backend> host_, card_;
  std::optional<cuda::Card> description_;
  bool card_used_ = false;
  std::string device_ = "cpu";
  std::optional<std::string> note_;
};

}  // namespace pirp

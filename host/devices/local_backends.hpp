// The back ends of one command: the host always, and a card while it is worth using and has not failed.
#pragma once

#include <optional>

#include "common/grace_period.hpp"
#include "host/devices/cost_model.hpp"
#include "host/devices/cuda_module.hpp"
#include "solvers/tiled.hpp"

namespace pirp {

class LocalBackends final : public BackendPool {
 public:
  /// Under Device::kCuda it starts the card, and throws InputError if there is none, or BackendError.
  explicit LocalBackends(const Options& options, const GracePeriod& grace = GracePeriod::endless());

  [[nodiscard]] Backend& host() override;
  [[nodiscard]] std::shared_ptr<Backend> card_for(const Workload& workload) override;
  [[nodiscard]] bool card_in_use() const override { return card_used_; }
  [[nodiscard]] Index memory_budget(const Backend& backend) const override;
  std::unique_ptr<Channel> open(const RowSource& source, const std::shared_ptr<Backend>& card) override;
  void with_fallback(const std::function<void()>& attempt) override;

  /// The back end that did the work: the card's name if any result came from it.
  [[nodiscard]] const std::string& device() const { return device_; }
  /// Why the card was given up, once.
  [[nodiscard]] std::optional<std::string> take_note() { return std::exchange(note_, std::nullopt); }

 private:
  [[nodiscard]] bool card_is_faster(const Workload& workload);
  [[nodiscard]] bool newton_on_card(const Shape& shape, Index rows);
  [[nodiscard]] Host host_machine();
  std::unique_ptr<Channel> open_on_host(Index rows, const RowLoader& load, double most_row_bytes,
                                        RowsUse use = RowsUse::kWhole);
  void start_card();
  void give_up_card(const std::string& why);

  const GracePeriod& grace_;
  Device wanted_;
  int threads_;
  Index memory_limit_bytes_;
  std::unique_ptr<Backend> host_;
  std::shared_ptr<Backend> card_;
  std::optional<cuda::Card> description_;
  bool card_used_ = false;
  std::string device_ = "cpu";
  std::optional<std::string> note_;
};

}  // namespace pirp

// How the work of a command reaches the machine, without knowing what is in it.
#pragma once

#include "common/backend.hpp"
#include "pirp/options.hpp"

namespace pirp {

/// It sets a channel's share of the memory.
enum class RowsUse {
  kWhole,
  kScan,          ///< Of a continuum, beside its mesh and the channels below.
  kOneOfSeveral,  ///< Several such channels live at once, and K is formed from a copy of them.
};

/// The rows of a matrix or a model, which any back end can make.
struct RowSource {
  Index rows = 0;
  /// Throws InputError at an invalid row.
  std::function<std::unique_ptr<Channel>(Backend&, std::span<const Index> rows)> load;
  double most_row_bytes = 0;  ///< On average.
  bool is_matrix = false;     ///< It lies in the host's memory, where sweeping it beats sending it again.
  RowsUse use = RowsUse::kWhole;
  /// Roughly, where the rows are worth sweeping on other machines: a back end gets them whole, from one call.
  Index cells_to_share = 0;
  Method method = Method::kAuto;
};

/// The size of a job, from which its back end is chosen.
struct Workload {
  Index cells = 0;         ///< What a sweep visits, summed over the batch.
  Index upload_bytes = 0;  ///< What must reach the card. 0 for a model, whose rows are built there.
  Index problems = 1;      ///< Members of the batch.
  Method method = Method::kAuto;
  double work_per_cell = 1;  ///< Of building a model's cell, relative to a binomial's.
  /// Over simulated data sets, if the job is that. `cells` is then of one pass.
  Index sampled_passes = 0;
  double sampled_work = 0;  ///< Operations for each such cell, beside its exponential.
};

class BackendPool {
 public:
  virtual ~BackendPool() = default;

  [[nodiscard]] virtual Backend& host() = 0;
  /// Null where the host should do the work. Call it only within with_fallback().
  [[nodiscard]] virtual std::shared_ptr<Backend> card_for(const Workload& workload) = 0;
  [[nodiscard]] virtual bool card_in_use() const = 0;
  /// The bytes that the command may take on a back end.
  [[nodiscard]] virtual Index memory_budget(const Backend& backend) const = 0;

  /// The rows on `card`, or on the host if that is null: stored, or in tiles, as the budget allows.
  virtual std::unique_ptr<Channel> open(const RowSource& source, const std::shared_ptr<Backend>& card) = 0;

  /// Runs `attempt`. If the card fails in it, Device::kAuto runs it once more with the host alone, and
  /// Device::kCuda throws BackendError.
  virtual void with_fallback(const std::function<void()>& attempt) = 0;
};

}  // namespace pirp

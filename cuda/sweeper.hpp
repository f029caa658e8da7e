// Passes over a channel's rows: mixing, scoring and sweeping, with the scratch memory that they share.
#pragma once

#include "cuda/rows.hpp"

namespace pirp::cuda {

class Route;
struct Pass;

/// The methods are those of Channel.
class Sweeper {
 public:
  /// Both must outlive it.
  Sweeper(Context& context, const Rows& rows);
  ~Sweeper();

  void mix(std::span<const double> weights, Mixture& into);
  void score(const Mixture& mixture, std::span<double> into);
  Scan scan(const Mixture& mixture, std::span<const double> prices, double level);
  void ascend(std::span<double> weights, Ascent& ascent, const std::function<bool()>& go_on);
  /// K times `vector`, where `masses` are the mixture's and `zeros` has one for each row.
  void multiply(const Buffer<double>& masses, const Buffer<double>& zeros, std::span<const double> vector,
                std::span<double> into);
  void diagonal(const Buffer<double>& masses, std::span<double> into);

 private:
  [[nodiscard]] Pass mixing_pass() const;
  void queue_mix(std::span<const double> weights);
  void queue_score(const Mixture& mixture, const double* prices);

  Context& context_;
  const Rows& rows_;
  std::unique_ptr<Route> route_;
  Buffer<double> per_row_, masses_, logs_;
  Buffer<SweepTotals> totals_;
};

}  // namespace pirp::cuda

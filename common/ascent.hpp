// Blahut's and Arimoto's (1972) iteration, w[i] <- w[i] exp(R[i]) / total, as one pass. A row's next weight
// needs only that row, so its score, its update and its share of the next mixture fuse, and normalising waits
// for the end of the sweep.
#pragma once

#include "common/certificate.hpp"

namespace pirp {

/// What a sweep adds up over rows, in any grouping.
struct SweepTotals {
  double lower = 0;
  double upper = -kInfinity;
  double next_total = 0;  ///< Of the unnormalised next weights. Divide the next mixture by it.

  PIRP_HD void add(const SweepTotals& other) {
    lower += other.lower;
    upper = larger(upper, other.upper);
    next_total += other.next_total;
  }
};

/// One row's state. It starts with all three at the log of the row's weight.
struct RowAscent {
  double scored;  ///< The normalised log-weight in the prior that the last sweep's bounds belong to.
  double next;    ///< The unnormalised log-weight for the coming sweep.
  double plain;   ///< The last step without momentum.

  /// Keeps weights off the denormals, and lets a row come back.
  static constexpr double kLowestLog = -200;
  /// Keeps the total of the next weights finite, however far momentum overshoots.
  static constexpr double kHighestLog = 30;

  PIRP_HD static RowAscent of(double weight) {
    const double start = larger(log(weight), +kLowestLog);
    return {start, start, start};
  }
};

struct Ascent {
  StopRule rule;
  bool momentum = false;  ///< Nesterov's, on the log-weights, restarted when the information drops.
  Index sweep_limit = INT64_MAX;
  bool watched = false;  ///< The caller wants to see every sweep, whatever that costs.

  double lower = 0, upper = kInfinity;
  double log_total = 0;
  Index sweeps = 0, age = 0;

  [[nodiscard]] PIRP_HD bool converged() const { return sweeps > 0 && rule.met(lower, upper); }
  [[nodiscard]] PIRP_HD bool finished() const { return converged() || sweeps >= sweep_limit; }

  /// Takes a row's score R, and returns its next weight.
  PIRP_HD double update(RowAscent& row, double score, SweepTotals& totals) const {
    const double inertia = static_cast<double>(age) / static_cast<double>(age + 3);
    row.scored = row.next - log_total;
    const double plain = row.scored + score - lower;
    row.next = smaller(larger(plain + inertia * (plain - row.plain), +RowAscent::kLowestLog),
                       +RowAscent::kHighestLog);
    row.plain = plain;
    const double weight = exp(row.next);
    totals.add({exp(row.scored) * score, score, weight});
    return weight;
  }

  PIRP_HD void finish_sweep(const SweepTotals& totals) {
    age = momentum && totals.lower >= lower ? age + 1 : 0;
    lower = totals.lower;
    upper = totals.upper;
    log_total = log(totals.next_total);
    ++sweeps;
  }
};

}  // namespace pirp

// Data sets that are drawn for one pass alone, from the true model.
#pragma once

#include "common/backend.hpp"
#include "solvers/search/estimate.hpp"

namespace pirp::search {

/// Draws from a prior's points from `first_source` on, which may have no weight, and compares each data set
/// with all of them. Keeps references.
class Sampler {
 public:
  Sampler(const DiscreteMeasure& prior, Index first_source, int level, const EstimateRequest& request);

  /// By point. Each part has its sign.
  struct Means {
    std::vector<double> divergence, own, shortfall;
  };

  Means run(int draws_wanted, int scrambling);

  /// A pilot's few draws miss a rare outcome that far atoms share, such as an erasure, which then seems to
  /// name its atom. If that biases the information by more than `harmless`, every data set meets every atom
  /// from now on, and this returns true.
  bool widen_if_biased(double harmless);

  // Of the last run.
  double cells = 0, columns = 0;
  int draws_each = 0;

 private:
  [[nodiscard]] Backend& host() const;
  void audit(const DrawRequest& drawing, const SampledRows& rows, const SourceMeans& found) const;
  [[nodiscard]] Pattern rows_by_point(Simulator& simulator, const Table& rows) const;
  [[nodiscard]] Pattern pattern(std::size_t part, int each) const;
  [[nodiscard]] double bias_of_neighbours(std::size_t part, Index draws) const;

  const DiscreteMeasure& prior_;
  Index first_;
  const EstimateRequest& request_;
  Simulators simulators_;
  Table origins_;
  std::vector<Table> rows_;
  std::vector<Pattern> by_point_, patterns_;
};

}  // namespace pirp::search

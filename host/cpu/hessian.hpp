#pragma once

#include <vector>

#include "host/cpu/rows.hpp"

namespace pirp::cpu {

/// K and its Cholesky factor, both only within the envelope of rows that share a column.
/// Forming it again reuses its memory.
class PanelHessian final : public Hessian {
 public:
  PanelHessian(const Kernels& simd, int threads, const GracePeriod& grace)
      : simd_(simd), grace_(grace), threads_(threads) {}

  /// `negligible` is as in Channel::rough_hessian().
  void form(const Rows& rows, const Mixture& mixture, double negligible = 0);

  bool factor(std::span<const double> shift) override;
  void solve(std::span<double> sides) override;
  void diagonal(std::span<double> into) override;
  const BandMatrix& entries() override;

 private:
  /// Four rows of the channel over sqrt(mass), as runs of chunks.
  struct Panel {
    Index first_run, first_group_run, last_run;
    Index chunks;
    std::int32_t hull[2][2];  ///< The chunks that it spans among the outputs, and among the groups.
  };

  RowTable without_tails(const Rows& rows, double negligible);
  void pack(const Shape& shape, RowTable table);
  void lay_out_envelope();
  double& entry(std::vector<Chunk>& matrix, int i, int j);

  const Kernels& simd_;
  const GracePeriod& grace_;
  int threads_, size_ = 0;
  std::vector<double> roots_, inverse_, side_;
  std::vector<Panel> panels_;
  std::vector<Run> trimmed_runs_, panel_runs_;
  std::vector<std::pair<std::int32_t, std::int32_t>> spans_, reached_;
  Arena packed_;
  std::vector<double*> cells_of_panel_;
  Index packed_chunks_ = 0;
  std::vector<Chunk> gram_, factor_;
  std::vector<FactorPanel> factor_panels_;
  std::vector<Index> origins_;  ///< Where each panel's chunk 0 would lie in gram_ and factor_.
  BandMatrix band_;
};

}  // namespace pirp::cpu

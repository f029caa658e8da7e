// One thread's solver of small channels. Its memory serves one after another.
#pragma once

#include "common/whole.hpp"
#include "host/cpu/hessian.hpp"

namespace pirp::cpu {

/// A small channel, as Newton's `Rows`.
class SmallRows {
 public:
  explicit SmallRows(const Kernels& simd) : simd_(simd), hessian_(simd, 1, GracePeriod::endless()) {}

  Rows rows;

  [[nodiscard]] int size() const { return static_cast<int>(rows.shape.rows); }
  void score(const double* weights, double* scores);
  void form_hessian(double* diagonal);
  bool factor(const double* shift) { return hessian_.factor({shift, rows.entropies.size()}); }
  void solve(double* sides, int count) { hessian_.solve({sides, count * rows.entropies.size()}); }

 private:
  const Kernels& simd_;
  Mixture mixture_;
  PanelHessian hessian_;
};

class SmallSolver {
 public:
  explicit SmallSolver(const Kernels& simd) : simd_(simd), all_(simd), likely_(simd) {}

  SmallSolution solve(const MatrixView& matrix, double tolerance, double* weights);

 private:
  WholeOutcome solve_likely_rows(const StopRule& rule, double* weights);
  WholeOutcome fit_rows_with_weight(const StopRule& rule, double* weights);

  const Kernels& simd_;
  SmallRows all_, likely_;
  double workspace_[newton_doubles(kSmallRows, 0)];
};

}  // namespace pirp::cpu

// The lattice on which sums of a sample get their law by Fourier inversion.
//
// The characteristic function of a sum of n draws is that of one draw to the power n. Sampling it at the
// frequencies of a window wraps the law around that window, so the window has to hold all but a negligible
// mass. Its size comes from Chernoff's bound, and the step from the narrowest law of the family.
#pragma once

#include <array>
#include <vector>

#include "common/sum_program.hpp"
#include "host/model/joint.hpp"
#include "host/model/quadrature/output_grid.hpp"

namespace pirp::model {

/// One component of the sums. Cell i stands for the value origin + i * step.
struct LatticeAxis {
  Role role = Role::kTarget;
  bool whole = false;  ///< The sums fall exactly on cells.
  double origin = 0, step = 1;
  Index first = 0, last = 0;  ///< The cells that any law reaches. They are equal where the sum is fixed.
  int window = 1;             ///< How many cells hold any one law,
  double below = 0;           ///< and how many of those lie below its mean.

  [[nodiscard]] Index size() const { return last - first + 1; }
};

class SumLattice {
 public:
  /// `grid` measures `draw`. A window leaves out a mass of exp(-log_odds) on each side. Throws
  /// CannotDiscretize.
  SumLattice(const Sums& sums, const Law& draw, const OutputGrid& grid, const Region& region, double fineness,
             double log_odds);

  [[nodiscard]] const std::vector<LatticeAxis>& axes() const { return axes_; }
  /// How many cells the sums move by as a draw goes from one position to another, where that matters.
  [[nodiscard]] double cells_between(double from, double to) const;
  [[nodiscard]] SumProgram program(const Nodes& nodes) const;

 private:
  /// The features at some positions: by part and component, and then by position.
  using Features = std::vector<std::vector<double>>;
  class DrawLaws;

  [[nodiscard]] Features features_at(std::span<const double> positions) const;
  void shear(const std::vector<std::vector<double>>& laws, const Features& features);
  void choose_step(std::size_t j, const std::vector<std::vector<double>>& laws, const Features& features,
                   double fineness);
  /// How far component j can stray from its mean on one side, under any of the laws.
  double largest_stray(std::size_t j, int side, const DrawLaws& laws, const Features& features,
                       double log_odds);
  void choose_window(std::size_t j, const DrawLaws& laws, const Features& features, double log_odds);

  Sums sums_;
  int variable_;
  std::vector<LatticeAxis> axes_;
  std::vector<double> references_;  ///< By part and component: the feature's value at step 0.
  std::vector<std::pair<double, double>> extremes_;  ///< Likewise: between these lie all draws that matter.
  Function features_;
};

}  // namespace pirp::model

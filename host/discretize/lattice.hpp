// The lattice on which sums of a sample get their law by Fourier inversion.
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

class Lattice {
 public:
  /// `grid` measures `draw`. A window leaves out a mass of exp(-log_odds) on each side. Throws
  /// CannotDiscretize.
  Lattice(const Sums& sums, const Law& draw, const OutputGrid& grid, const Region& region, double fineness,
          double log_odds);

  [[nodiscard]] const std::vector<LatticeAxis>& axes() const { return axes_; }
  /// How many cells the sums move by as a draw goes from one position to another, where that matters.
  [[nodiscard]] double cells_between(double from, double to) const;
  [[nodiscard]] SumProgram program(const Nodes& nodes) const;

 private:
  /// The features at some positions: by part and component, and then by position.
  using Features = std::vector<std::vector<double>>;
  [[nodiscard]] Features features_at(std::span<const double> positions) const;
  void shear(const std::vector<std::vector<double>>& laws, const Features& features);
  void choose_step(std::size_t j, const std::vector<std::vector<double>>& laws, const Features& features,
                   double fineness);

  Sums sums_;
  int variable_;
  std::vector<LatticeAxis> axes_;
  std::vector<double> references_;  ///< By part and component: the feature's value at step 0.
  std::vector<std::pair<double, double>> extremes_;  ///< Likewise: between these lie all draws that matter.
  Function features_;
};

}  // namespace pirp::model

// The law of a sum of independent draws, by Fourier inversion on a periodic lattice.
#pragma once

#include <vector>

#include "common/portable.hpp"

namespace pirp {

/// A draw falls on one of `nodes` nodes, and then moves the sum by that node's step. Steps are in cells of
/// the lattice. Whole steps give the exact law; others give the density of the sum at each cell.
struct SumProgram {
  static constexpr int kMaxComponents = 3;

  /// Cells along each axis, the last varying fastest. It is a multiple of 4, and unused axes come first,
  /// as 1.
  int sizes[kMaxComponents] = {1, 1, 1};
  int nodes = 0;
  std::vector<double> counts;  ///< The draws come in parts, each with its own steps.
  std::vector<double> steps;   ///< By part, node and axis.

  [[nodiscard]] Index cells() const { return static_cast<Index>(sizes[0]) * sizes[1] * sizes[2]; }
  /// A real law needs only half of the last axis's frequencies.
  [[nodiscard]] Index frequencies() const { return cells() / sizes[2] * (sizes[2] / 2 + 1); }
};

/// The frequency of an entry of a discrete transform, in turns per cell.
PIRP_HD inline double turns_per_cell(int entry, int size) {
  return static_cast<double>(2 * entry > size ? entry - size : entry) / size;
}

/// A product of powers of complex numbers, kept in polar form.
struct PolarProduct {
  double log_size = 0, angle = 0;

  PIRP_HD void multiply(double real, double imaginary, double power) {
    log_size += power / 2 * log(real * real + imaginary * imaginary);
    angle += power * atan2(imaginary, real);
  }
};

}  // namespace pirp
